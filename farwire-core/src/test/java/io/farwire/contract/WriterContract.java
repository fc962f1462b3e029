package io.farwire.contract;

import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.farwire.Connection;
import io.farwire.Message;
import io.farwire.MessageWriter;
import io.farwire.Metric;
import io.farwire.SendResult;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/** Messages that are built with {@code tryClaim} and {@code commit}. */
abstract class WriterContract extends Contract {
    private static final int HEAD_BYTES = Long.BYTES + Integer.BYTES + 1;

    private static SendResult write(MessageWriter writer, int number, int size) {
        SendResult result = writer.tryClaim(HEAD_BYTES + size + number % 3);
        return result != ACCEPTED
                ? result
                : writer.putLong(number)
                        .putInt(-number)
                        .putByte((byte) 7)
                        .put(payload(number, size), 0, size)
                        .commit();
    }

    private static void expectWritten(Connection connection, int number, int size) throws Exception {
        try (Message message = Objects.requireNonNull(connection.receive(DEADLINE))) {
            assertThat(List.of(message.getLong(0), (long) message.getInt(8), (long) message.getByte(12)))
                    .containsExactly((long) number, (long) -number, 7L);
            assertPayload(message.segment().asSlice(HEAD_BYTES), number, size);
        }
    }

    @OnEachTransport
    void whatWasPutArrivesInOrderFromTheLoopAndFromAnotherThread() throws Exception {
        Pair pair = pair();
        MessageWriter writer = pair.client().newWriter();
        List<Integer> sizes = List.of(0, 1, 50, 50, 50, 3000, 50, MessageWriter.MAX_BYTES - HEAD_BYTES - 2, 50, 50);
        Callable<List<SendResult>> writeAll = () -> IntStream.range(0, sizes.size())
                .mapToObj(number -> write(writer, number, sizes.get(number)))
                .toList();

        assertThat(onLoop(pair.client(), writeAll)).containsOnly(ACCEPTED);
        assertThat(writeAll.call()).containsOnly(ACCEPTED);

        for (int number = 0; number < 2 * sizes.size(); number++) {
            expectWritten(pair.server(), number % sizes.size(), sizes.get(number % sizes.size()));
        }
    }

    @OnEachTransport
    void aStreamFromTheLoopIsWrittenInPlace() throws Exception {
        Pair pair = pair();
        Connection client = pair.client();
        MessageWriter writer = client.newWriter();
        int count = 20;

        long copied = onLoop(client, () -> {
            long before = metric(client, Metric.BYTES_COPIED);
            IntStream.range(0, count)
                    .forEach(number -> assertThat(write(writer, number, 3)).isEqualTo(ACCEPTED));
            return metric(client, Metric.BYTES_COPIED) - before;
        });

        assertThat(copied).as("all but the first two are not copied").isLessThanOrEqualTo(2 * (HEAD_BYTES + 3));
        for (int number = 0; number < count; number++) {
            expectWritten(pair.server(), number, 3);
        }
    }

    @OnEachTransport
    void aClaimThatLapsesSendsNothingAndHarmsNoOtherMessage() throws Exception {
        Pair pair = pair();
        Connection client = pair.client();
        MessageWriter writer = client.newWriter();
        MessageWriter rival = client.lane("other").newWriter();
        List<Runnable> interlopers = List.of(
                () -> assertThat(client.trySend(payload(5, 40))).isEqualTo(ACCEPTED),
                () -> assertThat(rival.tryClaim(8)).isEqualTo(ACCEPTED),
                () -> assertThat(client.lane("other").trySend(filled(clientNode, 5, 40)))
                        .isEqualTo(ACCEPTED));

        // The first claim of a poll is staged, and later ones are in place.
        onLoop(client, () -> {
            for (int round = 0; round < 3; round++) {
                for (Runnable interloper : interlopers) {
                    assertThat(writer.tryClaim(16)).isEqualTo(ACCEPTED);
                    writer.putLong(-1);
                    interloper.run();
                    assertThatIllegalStateException()
                            .isThrownBy(() -> writer.putLong(-1))
                            .withMessageContaining("lapsed");
                    assertThatIllegalStateException().isThrownBy(writer::commit).withMessageContaining("lapsed");
                }
            }
            return writer.tryClaim(8);
        });
        for (int sent = 0; sent < 6; sent++) {
            expect(pair.server(), 5, 40);
        }

        onLoop(client, () -> assertThatIllegalStateException().isThrownBy(writer::commit))
                .withMessageContaining("lapsed");
        assertLives(pair);
    }

    @OnEachTransport
    void misuseIsNamed() throws Exception {
        MessageWriter writer = pair().client().newWriter();

        assertThatIllegalStateException().isThrownBy(writer::commit).withMessageContaining("tryClaim");
        assertThatIllegalArgumentException().isThrownBy(() -> writer.tryClaim(-1));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> writer.tryClaim(MessageWriter.MAX_BYTES + 1))
                .withMessageContaining("Buffer");
        assertThat(writer.tryClaim(11)).isEqualTo(ACCEPTED);
        assertThatIndexOutOfBoundsException().isThrownBy(() -> writer.putLong(1).putInt(2));
        assertThat(writer.commit()).isEqualTo(ACCEPTED);
        assertThatIllegalStateException().isThrownBy(writer::commit).withMessageContaining("tryClaim");
    }

    @OnEachTransport
    void aClaimIsRefusedAsASendWouldBe() throws Exception {
        configure("receive-window=8 KiB", "send-queue=8 KiB", "max-message=2 KiB");
        Pair pair = pair();
        MessageWriter writer = pair.client().newWriter();
        assertThat(writer.tryClaim(4096)).isEqualTo(SendResult.TOO_LARGE);
        assertThat(writer.tryClaim(8)).isEqualTo(ACCEPTED);
        pair.server().pause();
        fill(pair.client(), 1000);

        assertThat(pair.client().newWriter().tryClaim(8)).isEqualTo(SendResult.FULL);
        assertThat(writer.putLong(1).commit()).as("a claim that was accepted").isEqualTo(ACCEPTED);
    }

    @OnEachTransport
    void aCloseBetweenClaimAndCommitSendsNothing() throws Exception {
        Pair pair = pair();
        Connection client = pair.client();
        MessageWriter writer = client.newWriter();

        SendResult result = onLoop(client, () -> {
            IntStream.range(0, 3)
                    .forEach(number -> assertThat(write(writer, number, 3)).isEqualTo(ACCEPTED));
            assertThat(writer.tryClaim(8)).isEqualTo(ACCEPTED);
            writer.putLong(3);
            var _ = client.drain();
            return writer.commit();
        });

        assertThat(result).isEqualTo(SendResult.CLOSED);
    }
}
