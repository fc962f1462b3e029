package io.farwire.nio;

import static io.farwire.nio.Io.expect;
import static io.farwire.nio.Io.say;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.nio.internal.runtime.JdkProvider;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server that runs short of descriptors or memory. It runs on the JDK's provider too. */
abstract class ShortageContract {
    private static final int LIMIT = 256;
    /** Fewer than one upgrade takes, so that a server which kept any would not fit. */
    private static final int SPARE = 2;

    @AutoClose
    final ProviderFixture fixture;

    private Child child;
    private InetSocketAddress address;
    private int commands;

    ShortageContract(ProviderFixture fixture) {
        this.fixture = fixture;
    }

    /** Returns how many descriptors the server has free with no client. */
    private int start(String style, String... flags) throws IOException {
        List<String> command = new ArrayList<>(List.of("bash", "-c", "ulimit -n " + LIMIT + "; exec \"$@\"", "-"));
        command.addAll(Child.javaCommand(fixture.flags(flags), EchoServer.class, style, fixture.hostText()));
        child = fixture.own(Child.start(command));
        String port = child.awaitLine("port ").substring("port ".length());
        address = new InetSocketAddress(fixture.host, Integer.parseInt(port));
        // Classes come from folders here, so loading one takes a descriptor. This loads those of every path.
        try (SocketChannel first = fixture.checked(served());
                SocketChannel plain = JdkProvider.get().openSocketChannel()) {
            first.socket().sendUrgentData(0);
            assertEchoes(first);
            plain.connect(address);
            assertEchoes(plain);
        }
        command("leave 0");
        command("release");
        awaitUpgrades();
        Await.until("the server to be idle", () -> descriptorsOfKind("eventpoll") <= idleEpollSets(style));
        return LIMIT - descriptorsOfKind("");
    }

    private int idleEpollSets(String style) {
        // The provider's two threads have one each, and so have a selector or a blocked accept, and a software device.
        return switch (fixture.transport) {
            case TCP -> style.equals("selector") ? 1 : 0;
            case RDMA -> Lab.driver() == Driver.HARDWARE ? 3 : 4;
            default -> 3;
        };
    }

    private int descriptorsOfKind(String kind) throws IOException {
        try (Stream<Path> all = Files.list(Path.of("/proc/" + child.pid() + "/fd"))) {
            return (int) all.filter(link -> target(link).contains(kind)).count();
        }
    }

    private static String target(Path link) {
        try {
            return Files.readSymbolicLink(link).toString();
        } catch (IOException closedMeanwhile) {
            return "";
        }
    }

    private void command(String line) throws IOException {
        send(line);
        awaitDone();
    }

    private void send(String line) throws IOException {
        child.stdin().write((line + "\n").getBytes(UTF_8));
        child.stdin().flush();
    }

    private void awaitDone() {
        child.awaitLine("done " + commands++ + ".");
    }

    private SocketChannel connect() throws IOException {
        SocketChannel client = fixture.open();
        client.connect(address);
        client.socket().setSoTimeout((int) Await.DEADLINE.toMillis());
        return client;
    }

    private SocketChannel served() throws IOException {
        SocketChannel client = connect();
        try {
            assertEchoes(client);
        } catch (SocketTimeoutException unserved) {
            throw new AssertionError(
                    "No echo came over %s from %s, with %d descriptors open."
                            .formatted(FarwireSelectorProvider.transportOf(client), child, descriptorsOfKind("")),
                    unserved);
        }
        return client;
    }

    private static void assertEchoes(SocketChannel client) throws IOException {
        say(client, "echo");
        expect(client, "echo");
    }

    private void awaitUpgrades() {
        Await.until("connections to be upgraded again", () -> {
            fixture.forgetNegativeEntry(address);
            try (SocketChannel client = served()) {
                return FarwireSelectorProvider.transportOf(client) == fixture.transport;
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"selector", "threads"})
    void aServerHoldsAsManyClientsAsItHasDescriptors(String style) throws IOException {
        int free = start(style);
        List<SocketChannel> clients = new ArrayList<>(List.of(fixture.checked(served())));
        while (clients.size() < free - SPARE) {
            clients.add(served());
        }
        for (SocketChannel client : clients) {
            assertEchoes(client);
        }
        assertThat(child.stderr()).isEmpty();
    }

    @Test
    void descriptorsThatEarlyUpgradesTookAreThereForTheProgramsFiles() throws IOException {
        int free = start("selector");
        List<SocketChannel> clients =
                List.of(fixture.checked(served()), fixture.checked(served()), fixture.checked(served()));
        command("open " + (free - clients.size() - SPARE));
        for (SocketChannel client : clients) {
            assertEchoes(client);
        }
    }

    @Test
    void aServerServesAgainWhicheverDescriptorItRanOutAt() throws IOException {
        start("selector", "-Dfarwire.log=debug");
        command("break-log");
        SocketChannel old = served();
        for (int free = 0; free < 8; free++) {
            command("leave " + free);
            fixture.forgetNegativeEntry(address);
            try (SocketChannel during = connect()) {
                assertEchoes(old);
                command("release");
                assertEchoes(during);
            }
            awaitUpgrades();
        }
    }

    @Test
    void aServerServesAgainAfterItsHeapWasFull() throws Exception {
        start("selector", "-Xmx32m", "-XX:+UseSerialGC");
        send("heap");
        child.awaitLine("filling");
        // The JDK's own accept leaks its descriptor when the heap is full, so a flood would end any server.
        for (int i = 0; i < LIMIT / 4 && !child.stdout().contains("done " + commands + "."); i++) {
            fixture.forgetNegativeEntry(address);
            try {
                connect().close();
            } catch (SocketException failure) {
                // A server with no heap to keep a connection resets it.
                assertThat(failure).hasMessage("Connection reset");
            }
            Thread.sleep(25);
        }
        awaitDone();
        awaitUpgrades();
    }
}
