package io.farwire.benchmarks;

import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Lab;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The peers that are C programs. Each is a client on this host, and a server on the {@link ServerHost}. */
public final class Tools {
    private static final String LOOPBACK = "127.0.0.1";
    private static final double MEBIBYTE = 1 << 20;

    private Tools() {}

    static Contender sockperf(int millis) {
        return new Contender("sockperf", () -> {
            String output = pair(
                    "sockperf server --tcp --nonblocked -i " + LOOPBACK + " -p %d",
                    "sockperf ping-pong --tcp --nonblocked --full-rtt -m 64 -t " + Math.ceilDiv(millis + 500, 1000)
                            + " -i " + LOOPBACK + " -p %d");
            String line = output.lines()
                    .filter(text -> text.contains("percentile 50.000"))
                    .findFirst()
                    .orElseThrow();
            return Map.of(Figure.MEDIAN_NANOS, 1e3 * Double.parseDouble(line.substring(line.indexOf('=') + 1)));
        });
    }

    /** @param threshold from which UCX copies once, through the kernel, rather than twice through shared memory */
    static Contender ucxBandwidth(int size, String threshold, int millis) {
        // About ten gigabytes a second.
        long count = millis * 10_000_000L / size;
        return new Contender(
                "ucx_perftest tag_bw, rendezvous " + threshold,
                () -> Map.of(Figure.BYTES_PER_SECOND, ucx("tag_bw", threshold, size, count)[5] * MEBIBYTE));
    }

    /** UCX prints half a round trip. */
    static Contender ucxLatency(String test, int millis) {
        // About a million round trips a second.
        int count = millis * 1000;
        return new Contender(
                "ucx_perftest " + test, () -> Map.of(Figure.MEDIAN_NANOS, ucx(test, "auto", 64, count)[1] * 2e3));
    }

    private static double[] ucx(String test, String threshold, int size, long count) {
        String tool = "env UCX_TLS=sm,self UCX_RNDV_THRESH=" + threshold + " ucx_perftest -p %d";
        return lastRow(pair(
                tool, tool + " -t " + test + " -f -s " + size + " -n " + count + " -w " + count / 2 + " " + LOOPBACK));
    }

    /** {@code ib_send_lat} prints half a round trip, and {@code ib_read_lat} a whole one. */
    static Contender perftestLatency(String tool, int halves, int count) {
        return new Contender(
                tool, () -> Map.of(Figure.MEDIAN_NANOS, perftest(tool + " -s 64 -n " + count)[4] * 1e3 * halves));
    }

    static Contender perftestBandwidth(String command, int size, int count) {
        return new Contender(command, () -> {
            double perSecond = perftest(command + " -N -s " + size + " -n " + count)[4] * 1e6;
            return Map.of(Figure.MESSAGES_PER_SECOND, perSecond, Figure.BYTES_PER_SECOND, perSecond * size);
        });
    }

    private static double[] perftest(String command) {
        String tool = command + " -F -p %d -d ";
        String host = ServerHost.isRemote() ? ServerHost.address() : LOOPBACK;
        return lastRow(pair(tool + ServerHost.device(), tool + Lab.device().name() + " " + host));
    }

    private static double[] lastRow(String output) {
        return output.lines()
                .map(line -> line.replace("Final:", "").strip())
                .filter(line -> line.matches("[0-9.\\s]+"))
                .map(line -> Stream.of(line.split("\\s+"))
                        .mapToDouble(Double::parseDouble)
                        .toArray())
                .reduce((_, later) -> later)
                .orElseThrow(() -> new IllegalStateException("No figures in: " + output));
    }

    /** Runs the two commands, whose {@code %d} is a free port, and returns what the client printed. */
    private static String pair(String server, String client) {
        int port = freePort();
        try (Child listening = ServerHost.start(List.of(server.formatted(port).split(" ", -1)))) {
            Await.until(server + " listens", () -> !listening.isAlive() || isListening(port));
            return Child.run(client.formatted(port).split(" ", -1));
        }
    }

    public static int freePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** These servers take their first connection for the client, so they cannot be probed with one. */
    public static boolean isListening(int port) {
        String sockets = ServerHost.run(List.of("cat", "/proc/net/tcp", "/proc/net/tcp6"));
        return sockets.lines().anyMatch(line -> line.matches(".*:%04X 0+:0000 0A .*".formatted(port)));
    }
}
