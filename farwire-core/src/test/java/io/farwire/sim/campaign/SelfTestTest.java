package io.farwire.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.internal.selftest.CheckResult;
import io.farwire.internal.selftest.SelfTest;
import io.farwire.internal.selftest.SelfTestServer;
import io.farwire.internal.transport.rdma.probe.CapabilityProbe;
import io.farwire.sim.Profile;
import io.farwire.sim.Quirk;
import io.farwire.sim.SimHost;
import io.farwire.sim.Simulation;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SelfTestTest {
    @ParameterizedTest
    @EnumSource
    void everyCheckPassesOnEveryFamily(Profile profile) throws Exception {
        try (var two = new TwoMachines(profile, 1)) {
            assertThat(run(two)).hasSize(12).allSatisfy(check -> {
                assertThat(check.passed()).as(check.toString()).isTrue();
                assertThat(check.detail()).isEmpty();
            });
            assertThat(two.warnings)
                    .hasSize(2)
                    .anyMatch(line -> line.contains("self-test ended it on purpose"))
                    .allMatch(line -> line.contains("has lost a path"));
        }
    }

    @Test
    void aNarrowPathFailsTheFullPacketAlone() throws Exception {
        try (var two = new TwoMachines(Profile.INFINIBAND, 1)) {
            two.client.card(0).limitPathMtu(1024);
            assertThat(failures(two))
                    .singleElement()
                    .asString()
                    .contains("Full-MTU packet", "Give every switch on the path that MTU");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "CORRUPTS_WRITES, 'WRITE, 1 MiB', holds other bytes",
        "CORRUPTS_READS, 'READ, 1 MiB', completed with other bytes"
    })
    void aCardThatLiesAboutATransferIsCaught(Quirk lie, String check, String cause) throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            two.client.card(0).setModel(Profile.CONNECTX.model().with(lie));
            two.server.card(0).setModel(Profile.CONNECTX.model().with(lie));
            assertThat(failures(two))
                    .anySatisfy(failure -> assertThat(failure).contains(check, cause, "firmware"))
                    .noneMatch(failure -> failure.contains("16 B"));
        }
    }

    @Test
    void aFabricThatPassesNothingFailsAtOnceWithTheFallbacksCause() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            two.client.card(0).cutLink();
            assertThat(failures(two)).singleElement().asString().contains("RDMA path", "UDP port 4791");
        }
    }

    @Test
    void aCardThatCannotRegisterTheMemoryFailsThoughTheDataArrives() throws Exception {
        try (var two = new TwoMachines(Profile.INTEL, 1, "rdma.max-locked=1 MiB")) {
            assertThat(failures(two)).hasSize(2).allMatch(failure -> failure.contains("ulimit -l"));
        }
    }

    @ParameterizedTest
    @CsvSource({"CONNECTX, false", "CONNECTX, true", "INTEL, false", "INTEL, true", "SOFT_ROCE, false"})
    void aCardThatHonoursARevokedKeyIsCaught(Profile profile, boolean lies) {
        var sim = new Simulation(1);
        sim.expectRefusals();
        try (SimHost host = sim.addHost(profile);
                Arena arena = Arena.ofShared()) {
            host.setModel(lies ? profile.model().with(Quirk.KEEPS_DEAD_KEYS) : profile.model());
            assertThat(CapabilityProbe.refusesRevokedKeys(
                            host.open(SimHost.DEVICE), host.ports().getFirst(), arena.allocate(CapabilityProbe.BYTES)))
                    .contains(!lies);
        }
        sim.verify();
    }

    private static List<String> failures(TwoMachines two) throws Exception {
        return run(two).stream()
                .filter(check -> !check.passed())
                .map(CheckResult::toString)
                .toList();
    }

    private static List<CheckResult> run(TwoMachines two) throws Exception {
        Connection connection =
                two.connect("", _ -> new SelfTestServer(two.server.node, () -> true, () -> {}), (_, _) -> {});
        SelfTest.Clock clock = new SelfTest.Clock() {
            @Override
            public long nanoTime() {
                return two.sim.nanoTime();
            }

            @Override
            public void await(CompletableFuture<?> future, Duration timeout) {
                two.sim.runUntil(future::isDone, timeout);
            }
        };
        return new SelfTest(two.client.node, connection, clock, Duration.ZERO).run();
    }
}
