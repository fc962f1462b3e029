package io.farwire.benchmarks;

import io.farwire.testkit.Lab;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Runs several {@link PairedContender}s on one pair of threads, in turns of a few milliseconds. A hypervisor moves its guest's
 * cores about every second or so, and a cache line's trip between them then changes up to ninefold. Turns this short
 * give every entrant the same mix of placements.
 *
 * <p>An instance is one end. It keeps its connections from run to run, since ending one undoes compiled code, which an
 * emulated guest takes seconds to compile again.
 */
final class PairedRunner {
    static final long TURN_NANOS = Lab.inGuest() ? 500_000_000 : 20_000_000;
    private static final int OVER = -1;

    private final List<PairedContender.Server> servers = new ArrayList<>();
    private final List<PairedContender.Client> clients = new ArrayList<>();

    /** Which entrant the server's thread is to serve. The client announces it over a socket. */
    private volatile int turn;

    void serve(List<Job> jobs, Consumer<String> onListening) throws Exception {
        turn = 0;
        while (servers.size() < jobs.size()) {
            Job job = jobs.get(servers.size());
            servers.add(entrant(job).listen(job));
        }
        try (ServerSocket endpoint =
                new ServerSocket(0, 1, InetAddress.getByName(jobs.getFirst().text("host")))) {
            onListening.accept(endpoint.getLocalPort() + ","
                    + servers.stream().map(PairedContender.Server::address).collect(Collectors.joining(",")));
            try (Socket client = endpoint.accept()) {
                InputStream turns = client.getInputStream();
                Thread.ofPlatform().daemon().start(() -> follow(turns));
                for (int current = turn; current != OVER; current = turn) {
                    int served = current;
                    servers.get(served).serveWhile(() -> turn == served);
                }
            }
        }
    }

    private void follow(InputStream turns) {
        try {
            while (turn != OVER) {
                turn = turns.read();
            }
        } catch (IOException clientHasGone) {
            turn = OVER;
        }
    }

    List<Map<Figure, Double>> measure(List<Job> jobs, String announcement) throws Exception {
        String[] addresses = announcement.split(",", -1);
        Job first = jobs.getFirst();
        List<Meter> meters = jobs.stream().map(Meter::new).toList();
        Meter warmUp = new Meter(first);
        try (Socket server = new Socket(first.text("host"), Integer.parseInt(addresses[0]))) {
            server.setTcpNoDelay(true);
            OutputStream turns = server.getOutputStream();
            for (int i = clients.size(); i < jobs.size(); i++) {
                turns.write(i);
                clients.add(entrant(jobs.get(i)).connect(jobs.get(i), addresses[i + 1]));
            }
            for (long measured = 0; measured < first.nanos(); measured += TURN_NANOS) {
                for (int i = 0; i < jobs.size(); i++) {
                    turns.write(i);
                    clients.get(i).run(warmUp, TURN_NANOS / 5);
                    clients.get(i).run(meters.get(i), TURN_NANOS);
                }
            }
        }
        return meters.stream().map(Meter::figures).toList();
    }

    /** Before the JVM ends, which takes care of all else. */
    void deleteFiles() throws IOException {
        for (PairedContender.Server server : servers) {
            server.deleteFiles();
        }
    }

    private static PairedContender entrant(Job job) {
        return switch (job.text("entrant")) {
            case "farwire" -> new FarwireContender();
            case "aeron" -> new AeronContender();
            case "line" -> new CacheLineContender();
            default -> throw new IllegalArgumentException(job.toString());
        };
    }
}
