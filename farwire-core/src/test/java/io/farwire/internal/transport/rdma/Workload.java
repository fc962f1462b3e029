package io.farwire.internal.transport.rdma;

import static io.farwire.internal.transport.RemoteWindow.READ;
import static io.farwire.internal.transport.RemoteWindow.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.internal.transport.RemoteAccess.Registration;
import io.farwire.internal.transport.Transfer.Kind;
import io.farwire.internal.transport.rdma.TestFabric.Pair;
import io.farwire.internal.transport.rdma.TestFabric.Porch;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Takes links through their whole life, and stops at the first failure that one chosen end reports. */
final class Workload {
    /** @param kind a failure's code, or a fallback's reason */
    record Report(Enum<?> kind, String text) {
        boolean isFallback() {
            return kind instanceof Fallback.Reason;
        }
    }

    /** The third needs a larger completion queue. */
    private static final int LINKS = 3;

    /** One is registered on the loop, and one on a worker. */
    private static final List<Integer> RANGE_BYTES = List.of(20_000, 5 << 20);

    /** Far less than any timeout, so that an end which only a timeout would release fails the test. */
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    /** What the ranges hold does not matter here, so all runs and both ends share it. */
    private static final MemorySegment SCRATCH = Arena.ofAuto().allocate(RANGE_BYTES.getLast(), 4096);

    private final SimulatedFabric testFabric;
    private final TestNode client;
    private final TestNode server;
    private final TestNode chosen;
    private final List<LinkEndpoint> ends = new ArrayList<>();
    private final List<TestWindow> ranges = new ArrayList<>();
    private final List<Report> reports = new ArrayList<>();

    private Porch porch;

    Workload(SimulatedFabric testFabric, TestNode client, TestNode server, TestNode chosen) {
        this.testFabric = testFabric;
        this.client = client;
        this.server = server;
        this.chosen = chosen;
    }

    List<Report> run(boolean upgrade) {
        try {
            Pair pair = null;
            for (int link = 0; link < LINKS; link++) {
                pair = upgrade ? upgrade() : dial();
                trade(pair);
            }
            for (int bytes : RANGE_BYTES) {
                transfer(pair, bytes);
            }
        } catch (Reported _) {
            // The reports say why.
        } catch (UncheckedIOException unbound) {
            report((FarwireException) unbound.getCause());
        }
        testFabric.closeLinksAndEndpoints();
        testFabric.settle();
        return reports;
    }

    private Pair upgrade() {
        FakeHandshake dialling = testFabric.beginUpgrade(client, server);
        Pair pair = new Pair(dialling.end, dialling.other.end);
        ends.addAll(List.of(pair.client(), pair.server()));
        await("the upgrade", () -> pair.client().isUp() && pair.server().isUp());
        return pair;
    }

    private Pair dial() {
        porch = porch == null ? testFabric.listen(server) : porch;
        int before = porch.admitted.size();
        LinkEndpoint dialling = testFabric.dial(client, porch.endpoint.address());
        ends.add(dialling);
        await("the request", () -> porch.admitted.size() > before);
        Pair pair = new Pair(dialling, porch.admitted.get(before));
        ends.add(pair.server());
        await("the connection", () -> pair.client().isUp() && pair.server().isUp());
        return pair;
    }

    private void trade(Pair pair) {
        for (LinkEndpoint sender : List.of(pair.client(), pair.server())) {
            LinkEndpoint receiver = sender.equals(pair.client()) ? pair.server() : pair.client();
            int goal = receiver.received + 20;
            sender.send(20, () -> 3000);
            await("frames", () -> receiver.received == goal);
        }
    }

    private void transfer(Pair pair, int bytes) {
        TestWindow remote = range(pair.server(), bytes);
        TestWindow local = range(pair.client(), bytes);
        remote.beginExposing(READ | WRITE);
        await("the exposure", () -> remote.isOpen);
        trade(pair);
        // Where it cannot be pinned, the layer above copies.
        for (Kind kind : List.of(Kind.READ, Kind.WRITE)) {
            Supplier<Registration> registration =
                    () -> pair.client().direct().register(local.memory(), kind == Kind.READ);
            await("the registration", () -> registration.get() != Registration.PENDING);
            if (registration.get() == Registration.READY) {
                RecordedTransfer move =
                        RecordedTransfer.of(testFabric, kind, remote, local.slice(0, RANGE_BYTES.getFirst()));
                pair.client().start(move);
                await("the transfer", () -> move.completions == 1);
            }
        }
        trade(pair);
        pair.server().direct().withdraw(remote);
        await("the withdrawal", () -> !remote.isOpen);
    }

    private TestWindow range(LinkEndpoint end, int bytes) {
        ranges.add(TestWindow.borrowed(end, SCRATCH.asSlice(0, bytes)));
        return ranges.getLast();
    }

    private void await(String what, BooleanSupplier condition) {
        assertThat(testFabric.sim.runUntil(() -> hasReported() || condition.getAsBoolean(), TIMEOUT))
                .as(what)
                .isTrue();
        if (!reports.isEmpty()) {
            throw new Reported();
        }
    }

    private boolean hasReported() {
        for (LinkEndpoint end : ends) {
            if (end.side.equals(chosen) && end.fallback != null) {
                reports.add(new Report(end.fallback.reason(), end.fallback.detail()));
            } else if (end.side.equals(chosen) && end.failure != null) {
                report(end.failure);
            }
        }
        if (server.equals(chosen) && porch != null) {
            porch.admitted.stream()
                    .filter(end -> !ends.contains(end) && end.isBroken())
                    .forEach(end -> report(end.failure));
            if (porch.failure != null) {
                report(porch.failure);
            }
        }
        for (TestWindow range : ranges) {
            if (range.refusal != null) {
                report(range.refusal);
            }
        }
        return !reports.isEmpty();
    }

    private void report(FarwireException failure) {
        reports.add(new Report(failure.code(), failure.getMessage()));
    }

    private static final class Reported extends RuntimeException {
        private static final long serialVersionUID = 1;
    }
}
