package io.farwire.internal.selftest;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.RemoteRegion;
import io.farwire.Transport;
import io.farwire.internal.connection.PathControl;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Runs each operation that Farwire relies on, with checked data, on a connection to a {@link SelfTestServer}. */
public final class SelfTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final int LEAST_ROUNDS = 3;
    private static final int MOST_ROUNDS = 2000;
    /** The smallest packet. */
    private static final int STAMP_EVERY_BYTES = 256;

    private static final int REGION_BYTES = SelfTestServer.REGION_BYTES;
    private static final String REPORT_IT =
            " The card, its firmware or its driver is at fault. Please report it, with the output of --json.";

    /** Time, and waiting. A simulation has its own. */
    public interface Clock {
        Clock REAL = new Clock() {
            @Override
            public long nanoTime() {
                return System.nanoTime();
            }

            @Override
            public void await(CompletableFuture<?> future, Duration timeout) throws InterruptedException {
                try {
                    future.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
                } catch (ExecutionException | TimeoutException _) {
                    // The caller looks at the future.
                }
            }
        };

        long nanoTime();

        /** Returns once the future is done or the time is up. */
        void await(CompletableFuture<?> future, Duration timeout) throws InterruptedException;
    }

    /** A check has failed. */
    private static final class Failed extends Exception {
        private static final long serialVersionUID = 1;

        Failed(String cause) {
            super(cause);
        }
    }

    /** One round, which returns how long its operation took. */
    private interface Step {
        long run() throws Failed, InterruptedException;
    }

    private interface Check {
        CheckResult run(String name) throws Failed, InterruptedException;
    }

    private final Node node;
    private final Connection connection;
    private final Clock clock;
    private final Duration timePerCheck;
    private final RandomGenerator random = new SplittableRandom(1);
    private final List<CheckResult> results = new ArrayList<>();
    private @Nullable RemoteRegion region;
    private long pathsFailed;

    /** @param timePerCheck for how long each operation is repeated */
    public SelfTest(Node node, Connection connection, Clock clock, Duration timePerCheck) {
        this.node = node;
        this.connection = connection;
        this.clock = clock;
        this.timePerCheck = timePerCheck;
    }

    /** It stops early if the connection ends, or is not on RDMA. */
    public List<CheckResult> run() throws InterruptedException {
        check("RDMA path", this::checkPath);
        if (!results.getFirst().passed()) {
            return results;
        }
        check("Full-MTU packet", this::checkFullPacket);
        check("Message, 16 B", name -> timeEcho(name, 16));
        check("Message, 2 KiB", name -> timeEcho(name, 2 << 10));
        check("Message, 64 KiB", name -> timeEcho(name, 64 << 10));

        check("WRITE, 1 MiB", this::checkWrite);
        check("READ, 1 MiB", this::checkRead);
        check("Atomics", this::checkAtomics);
        check("Message, 1 MiB", name -> timeEcho(name, 1 << 20));
        check("Message, 3 MiB", name -> timeEcho(name, 3 << 20));
        check("Failover", this::checkFailover);
        check("Revocation", this::checkRevocation);
        return results;
    }

    private void check(String name, Check check) throws InterruptedException {
        if (!results.isEmpty()
                && !results.getLast().passed()
                && connection.closed().isDone()) {
            return;
        }
        try {
            FarwireException end = connection.closed().getNow(null);
            if (end != null) {
                throw new Failed(String.valueOf(end.getMessage()));
            }
            CheckResult result = check.run(name);
            // Failing over would hide a card's error.
            require(
                    count(Metric.PATHS_FAILED) == pathsFailed,
                    "The RDMA path failed, and another took over. The warning in the log has the cause.");
            results.add(result);
        } catch (Failed failure) {
            results.add(new CheckResult(name, false, 0, 0, String.valueOf(failure.getMessage())));
        }
        pathsFailed = count(Metric.PATHS_FAILED);
    }

    private CheckResult checkPath(String name) throws Failed {
        String why = connection.fallbacks().stream()
                .filter(fallback -> fallback.transport() == Transport.RDMA)
                .map(Fallback::detail)
                .findFirst()
                .orElse("The connection is on " + connection.transport() + ".");
        require(connection.transport() == Transport.RDMA, why);
        require(
                !connection.security().isEncrypted(),
                "The server insists on encryption, under which no card moves memory by itself. Start it without trusted-fabric = false.");
        return new CheckResult(name, true, 0, 0, "");
    }

    private CheckResult checkFullPacket(String name) throws Failed, InterruptedException {
        require(
                count(Metric.PATHS_NARROWED) == 0,
                "The network drops packets as large as the ports' MTU, so Farwire sends smaller ones. Give every switch on the path that MTU, or lower the interfaces'.");
        return timeEcho(name, 4000);
    }

    private CheckResult timeEcho(String name, int bytes) throws Failed, InterruptedException {
        try (Buffer request = randomBuffer(bytes)) {
            return time(name, 2L * bytes, () -> echo(request));
        }
    }

    private long echo(Buffer request) throws Failed, InterruptedException {
        MemorySegment sent = stamp(request);
        sent.set(ValueLayout.JAVA_BYTE, 0, SelfTestServer.ECHO);
        long start = clock.nanoTime();
        try (Message reply = await(connection.requestAsync(request.slice(0, request.length()), TIMEOUT))) {
            long nanos = clock.nanoTime() - start;
            long at = sent.mismatch(reply.segment());
            if (at >= 0) {
                throw new Failed("A message came back changed, at byte " + at + "." + REPORT_IT);
            }
            return nanos;
        }
    }

    /** Changes each packet's worth of bytes, so that what an earlier round left cannot pass. */
    private MemorySegment stamp(Buffer buffer) {
        MemorySegment bytes = buffer.segment();
        long stamp = random.nextLong();
        for (long at = bytes.byteSize() - Long.BYTES; at >= 0; at -= STAMP_EVERY_BYTES) {
            bytes.set(ValueLayout.JAVA_LONG_UNALIGNED, at, stamp);
        }
        return bytes;
    }

    private CheckResult checkWrite(String name) throws Failed, InterruptedException {
        return timeTransfer(name, region()::write, "A WRITE completed, but the peer's memory holds other bytes.");
    }

    private CheckResult checkRead(String name) throws Failed, InterruptedException {
        return timeTransfer(name, region()::read, "A READ completed with other bytes than the peer's memory holds.");
    }

    private CheckResult timeTransfer(
            String name, BiFunction<Long, Buffer, CompletableFuture<Void>> transfer, String mismatch)
            throws Failed, InterruptedException {
        try (Buffer buffer = randomBuffer(REGION_BYTES)) {
            long inFrames = count(Metric.REGION_BYTES_IN_FRAMES);
            CheckResult timed = time(name, REGION_BYTES, () -> {
                stamp(buffer);
                long start = clock.nanoTime();
                await(transfer.apply(0L, buffer));
                long nanos = clock.nanoTime() - start;
                requireHolds(buffer, mismatch);
                return nanos;
            });
            require(
                    count(Metric.REGION_BYTES_IN_FRAMES) == inFrames,
                    "A card could not register the memory, so the loops copied it. Raise 'ulimit -l' at both ends. If that is not the cause, please report it.");
            return timed;
        }
    }

    private CheckResult checkAtomics(String name) throws Failed, InterruptedException {
        RemoteRegion remote = region();
        return time(name, 0, () -> {
            long start = clock.nanoTime();
            long before = await(remote.fetchAndAdd(0, 3));
            long added = clock.nanoTime() - start;
            long found = await(remote.compareAndSwap(0, before + 3, before));
            require(found == before + 3, "An addition of 3 to %d left %d.".formatted(before, found));
            return added;
        });
    }

    /** Its time runs from the cut to the first answer. */
    private CheckResult checkFailover(String name) throws Failed, InterruptedException {
        try (Buffer request = randomBuffer(64 << 10);
                Buffer source = randomBuffer(REGION_BYTES)) {
            long start = clock.nanoTime();
            CompletableFuture<Void> written = region().write(0, source);
            require(
                    connection instanceof PathControl paths && await(paths.endCardPath()),
                    "The connection has no RDMA path that could be replaced.");
            pathsFailed++;
            echo(request);
            long resumed = clock.nanoTime() - start;
            await(written);
            requireHolds(source, "A WRITE that was under way when its path failed left other bytes.");
            while (connection.transport() != Transport.RDMA) {
                require(
                        clock.nanoTime() - start < TIMEOUT.toNanos(),
                        "The connection went on over TCP, but did not return to RDMA.");
                clock.await(connection.closed(), Duration.ofMillis(10));
            }
            echo(request);
            return new CheckResult(name, true, resumed, 0, "");
        }
    }

    private CheckResult checkRevocation(String name) throws Failed, InterruptedException {
        try (Buffer source = randomBuffer(REGION_BYTES)) {
            RemoteRegion remote = region();
            long before = ask(SelfTestServer.CHECKSUM);
            long start = clock.nanoTime();
            ask(SelfTestServer.REVOKE);
            long revoked = clock.nanoTime() - start;
            boolean refused = await(remote.write(0, source).handle((_, failure) -> failure != null));
            require(
                    refused && ask(SelfTestServer.CHECKSUM) == before,
                    "A WRITE was accepted after its grant was revoked.");
            return new CheckResult(name, true, revoked, 0, "");
        }
    }

    private RemoteRegion region() throws Failed, InterruptedException {
        if (region == null) {
            region = await(connection.redeem(ask(SelfTestServer.GRANT)));
        }
        return region;
    }

    private long ask(byte what) throws Failed, InterruptedException {
        try (Message reply = await(connection.requestAsync(new byte[] {what}, TIMEOUT))) {
            require(reply.length() == Long.BYTES, "The server's answer has the wrong length.");
            return reply.getLong(0);
        }
    }

    private Buffer randomBuffer(int bytes) {
        byte[] content = new byte[bytes];
        random.nextBytes(content);
        Buffer buffer = node.buffer(bytes);
        buffer.segment().copyFrom(MemorySegment.ofArray(content));
        return buffer;
    }

    private CheckResult time(String name, long bytes, Step step) throws Failed, InterruptedException {
        long[] times = new long[MOST_ROUNDS];
        int rounds = 0;
        long start = clock.nanoTime();
        while (rounds < MOST_ROUNDS && (rounds < LEAST_ROUNDS || clock.nanoTime() - start < timePerCheck.toNanos())) {
            times[rounds++] = step.run();
        }
        Arrays.sort(times, 0, rounds);
        return new CheckResult(name, true, times[rounds / 2], bytes, "");
    }

    private <T extends @Nullable Object> T await(CompletableFuture<T> future) throws Failed, InterruptedException {
        clock.await(future, TIMEOUT);
        if (!future.isDone()) {
            // The card may still have the operation's memory.
            connection.abort();
            clock.await(connection.closed(), TIMEOUT);
            throw new Failed("No answer came within " + TIMEOUT.toSeconds() + " s.");
        }
        if (future.isCompletedExceptionally()) {
            throw new Failed(String.valueOf(future.exceptionNow().getMessage()));
        }
        return future.resultNow();
    }

    private void requireHolds(Buffer expected, String otherwise) throws Failed, InterruptedException {
        require(ask(SelfTestServer.CHECKSUM) == SelfTestServer.checksum(expected.segment()), otherwise + REPORT_IT);
    }

    private static void require(boolean holds, String otherwise) throws Failed {
        if (!holds) {
            throw new Failed(otherwise);
        }
    }

    private long count(Metric metric) {
        return connection.stats().get(metric);
    }
}
