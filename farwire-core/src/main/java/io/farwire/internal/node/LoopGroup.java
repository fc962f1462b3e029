package io.farwire.internal.node;

import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.concurrent.Threads;
import io.farwire.internal.runtime.log.FailureLog;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The loops that run on a node's own threads, and the choice among them. */
final class LoopGroup {
    private static final FailureLog FAILED = FailureLog.error("A Farwire loop failed, and goes on.");

    private static final ScopedValue<Boolean> RUNNING = ScopedValue.newInstance();

    private record Member(NodeLoop loop, Thread thread) {}

    private final int most;
    private final Optional<ThreadFactory> factory;
    private final Platform platform;
    private final Supplier<NodeLoop> open;
    private final Consumer<NodeLoop> discard;
    private final List<Member> members = new CopyOnWriteArrayList<>();

    /** @param discard takes back a loop from {@code open} that got no thread */
    LoopGroup(
            int most,
            Optional<ThreadFactory> factory,
            Platform platform,
            Supplier<NodeLoop> open,
            Consumer<NodeLoop> discard) {
        this.most = most;
        this.factory = factory;
        this.platform = platform;
        this.open = open;
        this.discard = discard;
    }

    /**
     * The loop with the least load, or a new one if all have some and there may be more. One thread at a time may call this.
     *
     * @throws UncheckedIOException if no loop runs, and none can be started
     */
    NodeLoop next() {
        NodeLoop least = leastLoaded();
        if (least != null && (least.load() == 0 || members.size() == most)) {
            return least;
        }
        try {
            return start();
        } catch (UncheckedIOException noLoop) {
            if (least == null) {
                throw noLoop;
            }
            // The loops that run share the work until another can be had.
            return least;
        }
    }

    private @Nullable NodeLoop leastLoaded() {
        NodeLoop least = null;
        for (Member member : members) {
            if (least == null || member.loop().load() < least.load()) {
                least = member.loop();
            }
        }
        return least;
    }

    private NodeLoop start() {
        int number = members.size();
        NodeLoop loop = open.get();
        try {
            Thread thread = newThread(() -> ScopedValue.where(RUNNING, true).run(() -> drive(loop)), number);
            loop.eventLoop().giveOwnThread();
            members.add(new Member(loop, thread));
            thread.start();
            return loop;
        } catch (RuntimeException | OutOfMemoryError noThread) {
            if (members.size() > number) {
                members.removeLast();
            }
            discard.accept(loop);
            if (noThread instanceof OutOfMemoryError exhausted) {
                throw Threads.couldNotStart(exhausted);
            }
            throw noThread;
        }
    }

    private Thread newThread(Runnable runner, int number) {
        if (factory.isEmpty()) {
            return Threads.loop(number, () -> {
                platform.bindLoop(number);
                runner.run();
            });
        }
        Thread thread = factory.get().newThread(runner);
        if (thread == null || thread.isVirtual()) {
            throw new IllegalArgumentException(
                    "The thread factory must make platform threads, since a loop waits in native calls.");
        }
        return thread;
    }

    private static void drive(NodeLoop loop) {
        while (!loop.closed().isDone()) {
            try {
                if (!loop.finishIfEmpty()) {
                    loop.eventLoop().poll(Deadlines.FOREVER_NANOS);
                }
            } catch (Throwable failure) {
                FAILED.report(failure);
            }
            // A handler may have set it, and it would turn every sleep into a spin.
            Thread.interrupted();
        }
    }

    /** Whether the caller is a thread of any node's group. */
    static boolean isLoopThread() {
        return RUNNING.isBound();
    }

    /** Any thread. */
    boolean contains(NodeLoop loop) {
        for (Member member : members) {
            if (member.loop().equals(loop)) {
                return true;
            }
        }
        return false;
    }

    /** Waits for each thread, once the loops have closed. Any thread. */
    void join(Duration timeout) {
        members.forEach(member -> Threads.join(member.thread(), timeout));
    }
}
