package io.farwire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.FarwireException.Code;
import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

class ByteStreamTest {
    @Nested
    class OverSharedMemory extends Contract {
        OverSharedMemory() {
            super(Transport.SHM);
        }
    }

    @Nested
    class OverTcp extends Contract {
        OverTcp() {
            super(Transport.TCP);
        }
    }

    @Nested
    @RdmaTest
    class OverRdma extends Contract {
        OverRdma() {
            super(Transport.RDMA);
        }
    }

    abstract static class Contract {
        private static final int MIB = 1 << 20;

        private final Transport transport;
        private final Node clientNode = patientNode();
        private final Node serverNode = patientNode();
        private final CompletableFuture<Void> over = new CompletableFuture<>();
        private String anyPort;
        private ByteStream client;
        private ByteStream server;

        Contract(Transport transport) {
            this.transport = transport;
        }

        private static Node patientNode() {
            String deadline = Await.DEADLINE.toSeconds() + " s";
            return Node.open(Settings.builder()
                    .set("connect-timeout", deadline)
                    .set("upgrade-timeout", deadline)
                    .set("idle-timeout", deadline)
                    .build());
        }

        @BeforeEach
        void connect() throws Exception {
            String host = transport == Transport.RDMA ? Lab.ipv4().getHostAddress() : "127.0.0.1";
            anyPort = transport + "://" + host + ":0";
            var accepted = new CompletableFuture<ByteStream>();
            Listener listener = ByteStream.listen(serverNode, anyPort, stream -> {
                accepted.complete(stream);
                over.join();
            });
            client = ByteStream.connect(clientNode, listener.address().toString());
            server = accepted.get();
            assertThat(client.connection().transport()).isEqualTo(transport);
        }

        @AfterEach
        void close() {
            over.complete(null);
            client.close();
            clientNode.close();
            serverNode.close();
        }

        private static byte[] bytes(int length) {
            byte[] bytes = new byte[length];
            new Random(length).nextBytes(bytes);
            return bytes;
        }

        @Test
        void twoClosesAtOnceWithUnreadInputEndAtOnceAndReportALoss() throws Exception {
            for (ByteStream end : List.of(client, server)) {
                end.output().write(bytes(100));
            }
            for (ByteStream end : List.of(client, server)) {
                Await.until("the bytes", () -> end.connection().stats().get(Metric.BYTES_RECEIVED) == 100);
            }

            List<CompletableFuture<Void>> closes = Stream.of(client, server)
                    .map(end -> CompletableFuture.runAsync(end::close, Thread::startVirtualThread))
                    .toList();

            // The end that closed first was told in time that its bytes waited for the reader. The other has lost its
            // own.
            assertThat(Stream.of(client, server)
                            .map(end -> end.connection().closed().join().code()))
                    .contains(FarwireException.Code.CLOSED_EARLY)
                    .isSubsetOf(FarwireException.Code.CLOSED_EARLY, FarwireException.Code.CLOSED);
            assertThat(closes)
                    .anySatisfy(
                            close -> assertThatThrownBy(close::join).hasMessageContaining("did not confirm 100 bytes"));
        }

        /** Writes until the peer holds it back, and returns what was accepted. */
        private byte[] fill() {
            ByteBuffer source = ByteBuffer.wrap(bytes(16 * MIB));
            client.timeout(Duration.ofMillis(300));
            assertThatThrownBy(() -> client.write(source))
                    .isInstanceOfSatisfying(
                            FarwireException.class,
                            failure -> assertThat(failure.code()).isEqualTo(Code.TIMED_OUT));
            return Arrays.copyOf(source.array(), source.position());
        }

        @Test
        void bytesArriveInOrderHoweverTheyAreCut() throws Exception {
            byte[] sent = bytes(4 * MIB);
            var writer = new FutureTask<Void>(() -> {
                Random random = new Random(1);
                for (int at = 0, length; at < sent.length; at += length) {
                    length = Math.min(sent.length - at, random.nextInt(1 << random.nextInt(18)));
                    client.output().write(sent, at, length);
                }
                client.shutdownOutput();
                return null;
            });
            Thread.ofVirtual().start(writer);

            ByteBuffer received = ByteBuffer.allocateDirect(sent.length + 1);
            Random random = new Random(2);
            do {
                int wanted = 1 + random.nextInt(1 << random.nextInt(18));
                received.limit(Math.min(received.capacity(), received.position() + wanted));
            } while (server.read(received) > 0);
            writer.get();
            assertThat(received.flip()).isEqualTo(ByteBuffer.wrap(sent));
        }

        @Test
        void aHalfClosedStreamStillCarriesTheAnswer() throws Exception {
            client.output().write(0xFE);
            client.shutdownOutput();
            assertThatThrownBy(() -> client.output().write(1)).hasMessageContaining("shut down");

            assertThat(server.input().read()).isEqualTo(0xFE);
            assertThat(server.input().read()).isEqualTo(-1);
            server.output().write(bytes(100));
            server.close();
            assertThat(client.input().readAllBytes()).isEqualTo(bytes(100));
        }

        @Test
        void aReaderThatStopsHoldsTheWriterBackAndLosesNothingToItsClose() throws Exception {
            byte[] accepted = fill();
            assertThat(accepted.length).isLessThan(4 * MIB);
            client.close();
            assertThat(server.input().readAllBytes()).isEqualTo(accepted);
        }

        @Test
        void closingTheNodeDoesNotWaitForASlowReaderWhoStillGetsEverything() throws Exception {
            client.output().write(bytes(MIB));
            client.close();
            clientNode.close();
            assertThat(server.input().readAllBytes()).isEqualTo(bytes(MIB));
        }

        @Test
        void anAbortIsAFailureAfterTheBytesThatArrived() throws Exception {
            client.output().write(bytes(10));
            Await.until("the bytes", () -> server.input().available() == 10);
            client.connection().abort();
            server.connection().closed().get();

            assertThat(server.input().readNBytes(10)).isEqualTo(bytes(10));
            assertThatThrownBy(() -> server.input().read()).isInstanceOf(FarwireException.class);
        }

        @Test
        void aWriterThatWaitsFailsWhenThePeerCloses() {
            var _ = fill();
            client.timeout(Await.DEADLINE);
            server.close();
            assertThat(client.connection().closed().join().code()).isEqualTo(Code.CLOSED_EARLY);
            assertThatThrownBy(() -> {
                        for (int i = 0; i < 4096; i++) {
                            client.output().write(new byte[MIB]);
                        }
                    })
                    .isInstanceOfSatisfying(
                            FarwireException.class,
                            failure -> assertThat(failure.code()).isEqualTo(Code.CLOSED_EARLY));
            assertThatThrownBy(client.output()::close)
                    .isInstanceOfSatisfying(
                            FarwireException.class,
                            failure -> assertThat(failure.code()).isEqualTo(Code.CLOSED_EARLY))
                    .hasMessageFindingMatch("did not confirm \\d{7,} bytes");
        }

        @Test
        void closingEndsAnotherThreadsRead() {
            var read = new FutureTask<>(() -> client.input().read());
            Thread reader = Thread.ofVirtual().start(read);
            Await.until("the wait", () -> reader.getState() == Thread.State.TIMED_WAITING);
            client.close();
            assertThatThrownBy(read::get).hasCauseInstanceOf(AsynchronousCloseException.class);
            assertThatThrownBy(() -> client.input().read()).isInstanceOf(ClosedChannelException.class);
        }

        @Test
        void anInterruptEndsTheWaitButNotTheStream() throws Exception {
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> client.input().read()).isInstanceOf(InterruptedIOException.class);
            assertThat(Thread.interrupted()).isTrue();
            server.output().write(7);
            assertThat(client.input().read()).isEqualTo(7);
        }

        @Test
        void aClientThatAbandonsADownloadIsNoUncaughtExceptionAtTheServer() throws Exception {
            var serving = new CompletableFuture<Thread>();
            var uncaught = new CompletableFuture<Throwable>();
            Listener endless = ByteStream.listen(serverNode, anyPort, stream -> {
                Thread.currentThread().setUncaughtExceptionHandler((_, thrown) -> uncaught.complete(thrown));
                serving.complete(Thread.currentThread());
                while (stream.isOpen()) {
                    stream.output().write(bytes(1000));
                }
            });

            try (ByteStream stream =
                    ByteStream.connect(clientNode, endless.address().toString())) {
                assertThat(stream.input().readNBytes(1000)).isEqualTo(bytes(1000));
            }

            assertThat(serving.get().join(Await.DEADLINE)).isTrue();
            assertThat(uncaught).isNotDone();
        }

        @Test
        void aServerThatThrowsIsNotTakenForOneThatFinished() throws Exception {
            Listener failing = ByteStream.listen(serverNode, anyPort, _ -> {
                Thread.currentThread().setUncaughtExceptionHandler((_, _) -> {});
                throw new IOException("The disk is full.");
            });
            try (ByteStream stream =
                    ByteStream.connect(clientNode, failing.address().toString())) {
                assertThatThrownBy(() -> stream.input().read()).isInstanceOf(FarwireException.class);
            }
        }
    }
}
