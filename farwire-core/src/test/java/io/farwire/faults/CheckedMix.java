package io.farwire.faults;

import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.payload;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Acceptor;
import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.RemoteRegion;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Endless messages each way, requests, WRITEs that are read back, and additions, all at once on one connection and all checked. It
 * runs on the connection's loop, so a simulation can drive it too.
 */
public final class CheckedMix {
    private static final long REGION_ID = 2;
    private static final int REGION_BYTES = 600 * KIB;
    private static final Duration FOR_EVER = Duration.ofDays(1);

    private final Traffic messages = Traffic.sending(0);
    private final Queue<Throwable> mistakes = new ConcurrentLinkedQueue<>();
    private final AtomicLong replies = new AtomicLong();
    private final AtomicLong readBacks = new AtomicLong();
    private final AtomicLong additions = new AtomicLong();
    private final AtomicInteger running = new AtomicInteger();
    private final Node node;
    private Connection connection;
    private volatile boolean stopping;

    public CheckedMix(Node node) {
        this.node = node;
    }

    /** The other end, for one connection. */
    public static Acceptor serve(Node node) {
        return serve(node, _ -> {});
    }

    static Acceptor serve(Node node, Consumer<FarwireException> atEnd) {
        node.allocateRegion(REGION_BYTES).announceToAll(REGION_ID, 0, REGION_BYTES, Access.values());
        return _ -> {
            Traffic traffic = Traffic.answering(0);
            traffic.atEnd(atEnd);
            return traffic;
        };
    }

    /** For the connection that is to be {@linkplain #start started}. */
    public Handler handler() {
        return messages;
    }

    public void start(Connection opened) {
        connection = opened;
        running.set(3);
        opened.executor().execute(() -> {
            request();
            then(opened.lookup(REGION_ID), region -> {
                writeAndReadBack(region);
                add(region);
            });
        });
    }

    private void request() {
        MemorySegment question = payload(replies.get(), 1 + (int) (replies.get() * 977 % 9000));
        if (messages.backlog() == 0 && messages.sent() - messages.received() < 8) {
            messages.send(4);
        }
        CompletableFuture<Message> answer = connection.requestAsync(question, FOR_EVER);
        then(answer, reply -> {
            try (reply) {
                assertThat(reply.segment().mismatch(question)).as("a reply").isEqualTo(-1);
            }
            again(replies, this::request);
        });
    }

    private void writeAndReadBack(RemoteRegion region) {
        int size = 1 + (int) (readBacks.get() * 104_729 % (REGION_BYTES - Long.BYTES));
        Buffer from = node.buffer(size);
        Buffer into = node.buffer(size);
        from.segment().copyFrom(payload(readBacks.get(), size));
        then(
                region.write(Long.BYTES, from),
                _ -> then(region.read(Long.BYTES, into), _ -> {
                    try (from;
                            into) {
                        assertThat(into.segment().mismatch(from.segment()))
                                .as("what was read back")
                                .isEqualTo(-1);
                    }
                    again(readBacks, () -> writeAndReadBack(region));
                }));
    }

    private void add(RemoteRegion region) {
        then(region.fetchAndAdd(0, 1), before -> {
            assertThat(before).as("the additions so far").isEqualTo(additions.get());
            again(additions, () -> add(region));
        });
    }

    private <T> void then(CompletableFuture<T> step, Consumer<T> next) {
        var _ = step.thenAccept(next).exceptionally(failure -> {
            mistakes.add(failure);
            return null;
        });
    }

    private void again(AtomicLong count, Runnable step) {
        count.incrementAndGet();
        if (stopping) {
            running.decrementAndGet();
        } else {
            step.run();
        }
    }

    /** A condition that holds once every kind of work has been done twice more, so that some began after this call. */
    public BooleanSupplier hasMovedOn() {
        List<Long> before = counts();
        return () -> {
            assertSound();
            List<Long> now = counts();
            return IntStream.range(0, now.size()).allMatch(kind -> now.get(kind) >= before.get(kind) + 2);
        };
    }

    private List<Long> counts() {
        return List.of(messages.received(), replies.get(), readBacks.get(), additions.get());
    }

    /** Starts nothing more, and returns a condition that holds once all that was started has been answered. */
    public BooleanSupplier stop() {
        stopping = true;
        return () -> {
            assertSound();
            return running.get() == 0 && messages.backlog() == 0 && messages.received() == messages.sent();
        };
    }

    private void assertSound() {
        if (!mistakes.isEmpty()) {
            throw new AssertionError("After " + counts() + ": " + mistakes, mistakes.peek());
        }
        messages.assertHasNotEnded();
    }
}
