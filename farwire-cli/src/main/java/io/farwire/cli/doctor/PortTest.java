package io.farwire.cli.doctor;

import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Json;
import io.farwire.cli.common.NodeOptions;
import io.farwire.cli.common.Service;
import io.farwire.cli.common.Terminal;
import io.farwire.internal.selftest.CheckResult;
import io.farwire.internal.selftest.SelfTest;
import io.farwire.internal.selftest.SelfTestServer;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.verbs.VerbsFabric;
import io.farwire.internal.transport.rdma.probe.CapabilityProbe;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The self-test of one port. */
record PortTest(Port port, List<CheckResult> checks) {
    /** What all the ports' repetitions share, so that a host with many is done within a minute. */
    private static final Duration TIME_FOR_ALL = Duration.ofSeconds(20);

    private static final Duration MOST_PER_CHECK = Duration.ofMillis(300);
    private static final int TIMED_CHECKS = 10;

    /** @param peer a {@code farwire serve}, or null to be both ends */
    static PortTest run(Port port, int portCount, NodeOptions options, @Nullable Address peer)
            throws Failure, InterruptedException {
        Settings settings = options.settings(Map.of(
                "transports",
                "rdma, tcp",
                "trusted-fabric",
                "true",
                "rdma.device",
                port.device(),
                "rdma.port",
                String.valueOf(port.number())));
        Duration timePerCheck =
                Collections.min(List.of(MOST_PER_CHECK, TIME_FOR_ALL.dividedBy((long) portCount * TIMED_CHECKS)));
        try (Node server = peer == null ? Node.open(settings) : null;
                Node node = Node.open(settings)) {
            Address address = peer == null ? listen(Objects.requireNonNull(server)) : peer;
            Connection connection = Service.SELF_TEST.connect(node, address, (_, _) -> {});
            List<CheckResult> checks =
                    new ArrayList<>(new SelfTest(node, connection, SelfTest.Clock.REAL, timePerCheck).run());
            checkRevokedKey(port).ifPresent(checks::add);
            return new PortTest(port, checks);
        } catch (IOException failure) {
            return new PortTest(port, List.of(new CheckResult("Connection", false, 0, 0, Failure.reason(failure))));
        }
    }

    /** A sound peer never uses a revoked key, so only the card's loop to itself can show what would happen. */
    private static Optional<CheckResult> checkRevokedKey(Port port) {
        String name = "Revoked key";
        try (Arena arena = Arena.ofShared();
                Fabric fabric = new VerbsFabric()) {
            return CapabilityProbe.refusesRevokedKeys(
                            fabric.open(port.device()),
                            port,
                            arena.allocate(CapabilityProbe.BYTES, CapabilityProbe.BYTES))
                    .map(
                            refuses -> new CheckResult(
                                    name,
                                    refuses,
                                    0,
                                    0,
                                    refuses
                                            ? ""
                                            : "The card did not open and then close a range as it was told. Please report it, with the output of --json."));
        } catch (DeviceException failure) {
            return Optional.of(new CheckResult(name, false, 0, 0, Failure.reason(failure)));
        }
    }

    private static Address listen(Node server) throws FarwireException {
        return server.listen("127.0.0.1:0", applicant -> {
                    Service.SELF_TEST.admit(applicant, "");
                    return new SelfTestServer(server, () -> true, () -> {});
                })
                .address();
    }

    long failures() {
        return checks.stream().filter(check -> !check.passed()).count();
    }

    List<String> lines() {
        List<String> lines = new ArrayList<>(List.of(
                "Self-test of " + port.device() + " port " + port.number(),
                row("Check", "Result", "Latency", "Bandwidth")));
        for (CheckResult check : checks) {
            lines.add(row(
                    check.name(),
                    check.passed() ? "ok" : "FAILED",
                    check.nanos() == 0 ? "" : Terminal.time(check.nanos()),
                    check.bytes() == 0 ? "" : Terminal.size((double) check.bytesPerSecond()) + "/s"));
            if (!check.detail().isEmpty()) {
                lines.add("    " + check.detail());
            }
        }
        lines.add("");
        return lines;
    }

    private static String row(String name, String result, String latency, String bandwidth) {
        return "  %-17s%-8s%10s%14s".formatted(name, result, latency, bandwidth).stripTrailing();
    }

    Json json() {
        return new Json()
                .put("device", port.device())
                .put("port", port.number())
                .put("checks", checks.stream().map(PortTest::json).toList());
    }

    private static Json json(CheckResult check) {
        return new Json()
                .put("name", check.name())
                .put("passed", check.passed())
                .put("p50_ns", check.nanos())
                .put("bytes_per_s", check.bytesPerSecond())
                .put("detail", check.detail());
    }
}
