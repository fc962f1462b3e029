package io.farwire.cli.doctor;

import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.cli.common.ClientOptions;
import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Json;
import io.farwire.cli.common.Output;
import io.farwire.cli.common.Service;
import io.farwire.cli.common.Terminal;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.route.Candidate;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code farwire doctor}. Warnings alone do not fail it: only bad settings, no transport, a failed connect or a failed self-test. */
@Command(
        name = "doctor",
        description = "Shows devices and limits, what would be chosen and why, and how to fix problems.")
public final class DoctorCommand implements Callable<Integer> {
    @Parameters(
            arity = "0..1",
            paramLabel = "ADDRESS",
            description = "Also connects to this listener, such as 'farwire serve', and explains the transport.")
    private @Nullable Address address;

    @Option(
            names = "--self-test",
            description =
                    "Runs every operation over each RDMA port, with checked data: alone, or against 'farwire serve' at ADDRESS.")
    private boolean selfTest;

    @Mixin
    private final ClientOptions options = new ClientOptions();

    @Mixin
    private final Output output = new Output();

    /** For picocli. */
    public DoctorCommand() {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        Report report = Report.of(Facts.gather((Config) options.settings()));
        report.lines().forEach(output::text);
        if (selfTest) {
            selfTest(report);
        } else if (address != null) {
            examine(address, report);
        } else {
            conclude(report);
        }
        return ExitCode.OK;
    }

    private void conclude(Report report) throws Failure {
        ExpectedTransport forecast = report.forecast();
        Optional<Transport> best = forecast.otherHost().or(forecast::sameHost);
        Json result = new Json();
        best.ifPresent(transport -> result.put("transport", transport));
        output.json(report.addTo(result));
        if (best.isEmpty()) {
            throw new Failure("No transport can be used. Add tcp to the setting transports.");
        }
        int warnings = report.warnings().size();
        Optional<String> withoutRdma =
                forecast.whyNotRdma().filter(_ -> report.facts().allows(Transport.RDMA));
        withoutRdma.ifPresent(why -> output.text("Other hosts cannot be reached over RDMA: " + why));
        if (warnings > 0) {
            output.text(Terminal.count(warnings, "warning") + ", marked above.");
        } else if (withoutRdma.isEmpty()) {
            output.text("No problems found.");
        }
    }

    private void selfTest(Report report) throws Failure, InterruptedException {
        if (address != null && address.toString().startsWith("rdmacm://")) {
            throw new Failure("With rdmacm:// no port can be chosen. Give 'farwire serve' and this command HOST:PORT.");
        }
        Optional<String> withoutRdma = report.forecast().whyNotRdma();
        List<Port> ports = withoutRdma.isPresent()
                ? List.of()
                : report.facts().candidates().usable().stream()
                        .map(Candidate::port)
                        .distinct()
                        .toList();
        List<PortTest> tests = new ArrayList<>();
        for (Port port : ports) {
            tests.add(PortTest.run(port, ports.size(), options, address));
            tests.getLast().lines().forEach(output::text);
        }
        long failures = tests.stream().mapToLong(PortTest::failures).sum();
        output.json(report.addTo(new Json()
                .put("passed", failures == 0 && withoutRdma.isEmpty())
                .put("self_test", tests.stream().map(PortTest::json).toList())));
        if (withoutRdma.isPresent()) {
            throw new Failure("There is nothing to test: " + withoutRdma.get());
        }
        if (failures > 0) {
            throw new Failure("The self-test failed " + Terminal.count(failures, "check") + ".");
        }
        output.text("The self-test passed on " + Terminal.count(ports.size(), "port") + ".");
    }

    private void examine(Address peer, Report report) throws IOException, InterruptedException {
        Facts facts = report.facts();
        try (Node node = Node.open(facts.config());
                Connection connection = connect(node, peer)) {
            Json result = output.transport(connection);
            Output.addPaths(result, connection);
            connection.paths().stream()
                    .flatMap(path -> path.device().stream())
                    .forEach(device -> output.text("  This end uses " + device + "."));
            long maxMessage = connection.peerLimits().maxMessageBytes();
            output.text("  The peer takes messages of up to " + Terminal.size((double) maxMessage) + ".");
            output.json(report.addTo(result.put("peer_max_message_bytes", maxMessage)));
        } catch (FarwireException e) {
            Json error = new Json().put("code", e.code()).put("message", e.getMessage());
            output.json(report.addTo(new Json().put("error", error)));
            throw e.code() == FarwireException.Code.REJECTED
                    ? new Failure(Failure.reason(e) + " So Farwire is reached there, but no transport was tried."
                            + " Start 'farwire serve' on that host, and give its address.")
                    : e;
        }
    }

    /** An application may expect any greeting, so none is tried first; {@code farwire serve} expects its own. */
    private static Connection connect(Node node, Address peer) throws FarwireException, InterruptedException {
        try {
            return node.connect(peer.toString());
        } catch (FarwireException e) {
            if (e.code() != FarwireException.Code.REJECTED) {
                throw e;
            }
            return node.connect(peer.toString(), Handler.blocking(), Service.BENCH.greeting());
        }
    }
}
