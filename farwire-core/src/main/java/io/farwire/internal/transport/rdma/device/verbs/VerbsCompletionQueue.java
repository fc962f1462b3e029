package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.CompletionStatus;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.verbs.CompletionChannel;
import io.farwire.verbs.Completions;
import io.farwire.verbs.VerbsException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A completion queue with a channel to itself. */
final class VerbsCompletionQueue implements CompletionQueue {
    final io.farwire.verbs.CompletionQueue queue;

    private final VerbsDevice card;
    private final CompletionChannel channel;
    private final Completions batch = new Completions(BATCH);
    private final Map<SendLists.Layout, SendLists> sendLists = new ConcurrentHashMap<>();
    private final int descriptor;
    private boolean closed;

    /** Takes over the channel. */
    VerbsCompletionQueue(VerbsDevice card, CompletionChannel channel, int entries, int vector) {
        this.card = card;
        this.channel = channel;
        try {
            queue = channel.createCompletionQueue(entries, vector);
            descriptor = channel.descriptor();
        } catch (RuntimeException | Error failure) {
            channel.close();
            throw failure;
        }
    }

    /** For a queue pair of this shape. Any thread. */
    SendLists sendLists(QueuePair.Shape shape) {
        return sendLists.computeIfAbsent(new SendLists.Layout(shape.gather(), shape.inlineBytes()), SendLists::new);
    }

    @Override
    public int poll() {
        try {
            return queue.poll(batch);
        } catch (VerbsException | IllegalStateException failure) {
            throw VerbsFailures.of(failure);
        }
    }

    @Override
    public long id(int index) {
        return batch.id(index);
    }

    @Override
    @SuppressWarnings("EnumOrdinal") // The ordinals are the values in C.
    public int status(int index) {
        return batch.succeeded(index)
                ? CompletionStatus.SUCCESS
                : batch.status(index).ordinal();
    }

    @Override
    public int byteCount(int index) {
        return batch.length(index);
    }

    @Override
    public int queuePair(int index) {
        return batch.queuePairNumber(index);
    }

    @Override
    public void arm() {
        try {
            queue.arm();
        } catch (VerbsException | IllegalStateException failure) {
            throwUnlessRemoved(failure);
        }
    }

    @Override
    public int descriptor() {
        return descriptor;
    }

    /** One notification, and so one system call. If there are more, the descriptor stays readable. */
    @Override
    public void acknowledge() {
        try {
            channel.poll();
        } catch (VerbsException | IllegalStateException failure) {
            throwUnlessRemoved(failure);
        }
    }

    /** A removal has an event of its own, so that the caller meets it in one place. */
    private void throwUnlessRemoved(RuntimeException failure) {
        if (card.isStillPresent()) {
            throw VerbsFailures.of(failure);
        }
    }

    @Override
    public int await(Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        int count;
        try {
            do {
                arm();
                count = poll();
            } while (count == 0 && channel.await(Duration.ofNanos(Math.max(0, deadline - System.nanoTime()))) != null);
        } catch (VerbsException | IllegalStateException failure) {
            throw VerbsFailures.of(failure);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return 0;
        }
        return count;
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            try {
                VerbsFailures.close(channel);
            } finally {
                card.userClosed();
            }
        }
    }
}
