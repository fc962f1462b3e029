package io.farwire.examples;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Connection;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.InProcess;
import io.farwire.testkit.Lab;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs each example over one transport. */
abstract class ExamplesContract {
    private static final int DISK_BYTES = 4 << 20;

    private final Transport transport;
    private final String address;

    ExamplesContract(Transport transport, String host) {
        this.transport = transport;
        this.address = host + ":0";
    }

    private String run(Class<?> example) throws Exception {
        if (Lab.inGuest()) {
            Object arguments = new String[] {address};
            return InProcess.run(() -> {
                        example.getMethod("main", String[].class).invoke(null, arguments);
                        return 0;
                    })
                    .stdout();
        }
        try (Child child = Child.java(example, address)) {
            return child.awaitSuccess().stdout();
        }
    }

    @Test
    void theEchoComesBack() throws Exception {
        assertThat(run(Echo.class)).isEqualTo("hello over " + transport + "\n");
    }

    @Test
    void theBufferReachesTheNodeThatJoinedLate() throws Exception {
        assertThat(run(Relay.class)).isEqualTo("relayed 16777216 bytes over " + transport + "\n");
    }

    @Test
    void theReplicatedStoreLosesNoAcknowledgedWriteAsItsServersAreKilledInTurn(@TempDir Path folder) throws Exception {
        // No other test picks ports at this loopback address, so a server gets its own back.
        String anyPort = address.replace("localhost", "127.0.17.1");
        List<Child> servers = new ArrayList<>();
        try (Node node = Node.open(
                Lab.inGuest()
                        ? Settings.builder().waitPolicy(WaitPolicy.SLEEP).build()
                        : Settings.builder().build())) {
            for (int number = 0; number < 3; number++) {
                servers.add(startReplica(anyPort, folder, number));
            }
            List<String> addresses = servers.stream()
                    .map(server -> server.awaitLine("listening on ").substring("listening on ".length()))
                    .toList();
            try (ReplicatedStore store = new ReplicatedStore(node, addresses);
                    StoreLoad load = new StoreLoad(store)) {
                Await.until("three servers", () -> store.serversUp() == 3);
                assertThat(node.connections())
                        .map(Connection::transport)
                        .containsExactly(transport, transport, transport);
                load.awaitProgress();

                servers.getFirst().close();
                Await.until("the loss to be noticed", () -> store.serversUp() == 2);
                load.awaitProgress();
                servers.set(0, startReplica(addresses.getFirst(), folder, 0));
                Await.until("the server to be back", () -> store.serversUp() == 3);
                load.awaitProgress();
                load.stop();

                // What the first server missed is now only on the last.
                servers.get(1).close();
                load.assertNothingIsLost();
                assertThat(node.connections()).map(Connection::transport).containsOnly(transport);
                node.connections().forEach(Connection::abort);
            }
        } finally {
            servers.forEach(Child::close);
        }
    }

    private static Child startReplica(String address, Path folder, int number) {
        List<String> flags = Lab.inGuest() ? List.of("-Dfarwire.wait=sleep") : List.of();
        return Child.start(Child.javaCommand(
                flags,
                ReplicatedStore.class,
                address,
                folder.resolve("volume" + number).toString()));
    }

    @Test
    void theBlockServerStoresAndReturnsBlocksOfEverySize(@TempDir Path folder) throws Exception {
        Path file = Files.write(folder.resolve("disk"), new byte[DISK_BYTES]);
        byte[] expected = new byte[DISK_BYTES];
        Random random = new Random(4);
        try (Node node = Node.open(BlockServer.settings());
                FileChannel disk = FileChannel.open(file, READ, WRITE);
                Listener listener = BlockServer.listen(node, address, disk);
                Connection server = node.connect(listener.address().toString())) {
            assertThat(server.transport()).isEqualTo(transport);
            // The first block asks for the arena, which a worker has to register.
            Await.until("the arena", () -> {
                BlockServer.write(node, server, 0, MemorySegment.ofArray(new byte[BlockServer.MIN_BLOCK]))
                        .get();
                return transport != Transport.RDMA || server.stats().get(Metric.SLOT_MESSAGES) > 0;
            });
            long slotsBefore = server.stats().get(Metric.SLOT_MESSAGES);
            for (int size = BlockServer.MIN_BLOCK; size <= BlockServer.MAX_BLOCK; size *= 2) {
                byte[] block = new byte[size];
                random.nextBytes(block);
                System.arraycopy(block, 0, expected, size, size);
                BlockServer.write(node, server, size, MemorySegment.ofArray(block))
                        .get();
                try (Message back = BlockServer.read(node, server, size, size).get()) {
                    assertThat(back.toByteArray()).isEqualTo(block);
                }
            }
            assertThatThrownBy(BlockServer.read(node, server, DISK_BYTES, BlockServer.MIN_BLOCK)::get)
                    .hasMessageContaining("within 4194304 bytes");
            assertThat(server.stats().get(Metric.SLOT_MESSAGES) - slotsBefore)
                    .isEqualTo(transport == Transport.RDMA ? 9 : 0);
        }
        assertThat(file).hasBinaryContent(expected);
    }
}
