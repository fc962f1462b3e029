package io.farwire.internal.transport;

import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.os.Pollers;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.wire.Hello;
import io.farwire.testkit.Await;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/** Two loops for the ends of a link, and what transports need of a node. It closes what it is given, last first. */
public final class LinkFixture implements AutoCloseable {
    public final NodeContext node;
    public final LinkContext client;
    public final LinkContext server;
    private final Deque<Runnable> closers = new ArrayDeque<>();

    public LinkFixture(boolean useNative, WaitPolicy policy) {
        this(Config.defaults().with(AllSettings.NATIVE, useNative), policy);
    }

    public LinkFixture(Config config, WaitPolicy policy) {
        this(config, policy, Runnable::run);
    }

    public LinkFixture(Config config, WaitPolicy policy, Executor workers) {
        MemoryPool pool = new MemoryPool(64 << 20, Runnable::run);
        closeLater(pool::close);
        node = new NodeContext(config, pool, workers, new SecureRandom());
        client = end(config, policy);
        server = end(config, policy);
    }

    private LinkContext end(Config config, WaitPolicy policy) {
        EventLoop loop = new EventLoop(
                Pollers.open(config.get(AllSettings.NATIVE)), System::nanoTime, policy, Duration.ofNanos(100_000));
        closeLater(loop::close);
        return new LinkContext(loop, Hello.of(config, Set.of(Transport.values())), new Counters());
    }

    public void closeLater(Runnable closer) {
        closers.push(closer);
    }

    /** Drives both loops from this thread. */
    public void runUntil(BooleanSupplier done) {
        long start = System.nanoTime();
        while (!done.getAsBoolean()) {
            checkDeadline(start);
            if (server.loop().poll() + client.loop().poll() == 0) {
                client.loop().poll(100_000);
            }
        }
    }

    /** Drives both loops for a while, to show that something does not happen. */
    public void runFor(Duration span) {
        long start = System.nanoTime();
        runUntil(() -> System.nanoTime() - start > span.toNanos());
    }

    /** Drives one loop, which waits as its policy says. A lost wake-up fails the test rather than slowing it. */
    public static void await(EventLoop loop, BooleanSupplier done) {
        while (!done.getAsBoolean()) {
            long start = System.nanoTime();
            loop.poll(Await.DEADLINE.toNanos() + 1_000_000);
            checkDeadline(start);
        }
    }

    /** Runs on a thread of its own, which has ended, and so freed the loops that it drove, when this returns. */
    public static void inParallel(Work... works) throws InterruptedException {
        Throwable[] failures = new Throwable[works.length];
        Thread[] threads = new Thread[works.length];
        for (int i = 0; i < works.length; i++) {
            int index = i;
            threads[i] = Thread.ofPlatform().daemon().start(() -> {
                try {
                    works[index].run();
                } catch (Throwable failure) {
                    failures[index] = failure;
                }
            });
        }
        for (int i = 0; i < works.length; i++) {
            threads[i].join();
            if (failures[i] != null) {
                throw new AssertionError(failures[i]);
            }
        }
    }

    /** Part of a test. */
    public interface Work {
        void run() throws Exception;
    }

    private static void checkDeadline(long start) {
        if (System.nanoTime() - start > Await.DEADLINE.toNanos()
                || Thread.currentThread().isInterrupted()) {
            throw new AssertionError("The loop waited in vain.");
        }
    }

    @Override
    public void close() {
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }
}
