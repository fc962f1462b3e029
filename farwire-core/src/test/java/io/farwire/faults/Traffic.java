package io.farwire.faults;

import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.SendResult;
import io.farwire.contract.Payloads;
import io.farwire.testkit.Await;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** One end of a stream each way, of numbered messages whose sizes cover every path. It checks every byte that comes. */
final class Traffic implements Handler {
    static final long ENDLESS = Long.MAX_VALUE / 2;

    private static final int[] SIZES = Payloads.mixedSizes(3, 1009);

    private final CompletableFuture<Connection> opened = new CompletableFuture<>();
    private final CompletableFuture<FarwireException> ended = new CompletableFuture<>();
    private final Queue<Throwable> mistakes = new ConcurrentLinkedQueue<>();
    private final AtomicLong quota;
    private final AtomicLong sent = new AtomicLong();
    private final AtomicLong received = new AtomicLong();
    private final AtomicLong stumblesLeft = new AtomicLong();
    private final AtomicLong stumblesReported = new AtomicLong();
    private final boolean answers;

    private Traffic(long quota, boolean answers) {
        this.quota = new AtomicLong(quota);
        this.answers = answers;
    }

    /** Sends this many messages, from the instant that the connection opens. */
    static Traffic sending(long count) {
        return new Traffic(count, false);
    }

    /** Sends this many messages, and one more for each that it receives. */
    static Traffic answering(long count) {
        return new Traffic(count, true);
    }

    /** The message that has this place in a stream. */
    static MemorySegment message(long number) {
        return payload(number, size(number));
    }

    /** Makes a request that the other end never answers. */
    static CompletableFuture<Message> pendingRequest(Connection connection) {
        return connection.requestAsync(payload(0, 0), Duration.ofHours(1));
    }

    Connection connection() {
        return await(opened);
    }

    long sent() {
        return sent.get();
    }

    long received() {
        return received.get();
    }

    long backlog() {
        return quota.get() - sent();
    }

    long stumblesReported() {
        return stumblesReported.get();
    }

    void send(long more) {
        quota.addAndGet(more);
        connection().requestWritable();
    }

    /** Makes the handler throw after each of its next messages. */
    void stumble(int times) {
        stumblesLeft.addAndGet(times);
    }

    void awaitReceived(long count) {
        Await.until(count + " messages", () -> received() >= count || ended.isDone() || !mistakes.isEmpty());
        assertSound();
        assertThat(received()).as("messages before %s", ended.getNow(null)).isGreaterThanOrEqualTo(count);
    }

    /** Checks that more messages go, and that as many come back from an {@link #answering} peer. */
    void assertFlows() {
        send(20);
        awaitReceived(quota.get());
    }

    void atEnd(Consumer<FarwireException> action) {
        var _ = ended.thenAccept(action);
    }

    FarwireException awaitEnd() {
        FarwireException cause = await(ended);
        assertSound();
        return cause;
    }

    void assertOpen() {
        assertSound();
        assertThat(ended.getNow(null)).as("the end of %s", connection()).isNull();
    }

    /** As {@link #assertOpen()}, but cheap enough for every step of a simulation. */
    void assertHasNotEnded() {
        if (ended.isDone() || !mistakes.isEmpty()) {
            assertOpen();
        }
    }

    private void assertSound() {
        if (!mistakes.isEmpty()) {
            throw new AssertionError("After " + received + " messages: " + mistakes, mistakes.peek());
        }
    }

    @Override
    public void onOpen(Connection connection) {
        onWritable(connection);
        opened.complete(connection);
    }

    @Override
    public void onWritable(Connection connection) {
        while (backlog() > 0 && connection.trySend(message(sent())) == SendResult.ACCEPTED) {
            sent.incrementAndGet();
        }
    }

    @Override
    public void onMessage(Connection connection, Message message) {
        assertThat(ended.isDone()).as("a message after the end").isFalse();
        assertPayload(message.segment(), received(), size(received()));
        received.incrementAndGet();
        if (answers) {
            quota.incrementAndGet();
            onWritable(connection);
        }
        if (stumblesLeft.get() > 0) {
            stumblesLeft.decrementAndGet();
            throw new Stumble();
        }
    }

    @Override
    public void onRequest(Connection connection, Message request) {
        if (request.length() > 0) {
            connection.reply(request.requestId(), request.segment());
        }
    }

    @Override
    public void onError(Connection connection, Throwable error) {
        if (error instanceof Stumble) {
            stumblesReported.incrementAndGet();
        } else {
            mistakes.add(error);
            connection.abort();
        }
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        if (!ended.complete(cause)) {
            mistakes.add(new AssertionError("A second end.", cause));
        }
    }

    private static int size(long number) {
        return SIZES[(int) (number % SIZES.length)];
    }

    private static final class Stumble extends RuntimeException {
        private static final long serialVersionUID = 1;
    }
}
