package io.farwire.cli.bench;

import io.farwire.Address;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.cli.common.Json;
import io.farwire.cli.common.NodeOptions;
import io.farwire.cli.common.Output;
import io.farwire.cli.common.Terminal;
import java.io.IOException;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code farwire demo}. */
@Command(name = "demo", description = "Exchanges messages and large buffers with a second process. Needs no set-up.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class DemoCommand implements Callable<Integer> {
    private static final Duration TIME = Duration.ofMillis(400);

    @Mixin
    private NodeOptions nodeOptions;

    @Mixin
    private Output output;

    @Spec
    private CommandSpec spec;

    private DemoCommand() {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        Settings settings = nodeOptions.settings();
        String mainClass = spec.root().userObject().getClass().getName();
        try (var server = new DemoServer(mainClass, nodeOptions.arguments());
                Node node = Node.open(settings)) {
            output.text("Process %d talks to process %d over loopback."
                    .formatted(ProcessHandle.current().pid(), server.pid()));
            show(node, server.awaitAddress());
        }
        return ExitCode.OK;
    }

    private void show(Node node, Address server) throws IOException, InterruptedException {
        Json result;
        try (var client = new Client(node, server)) {
            result = output.transport(client.connection());
            // First, since its long warm-up also lets the compilers finish with the start of both processes.
            Result rate = measure(client, Kind.RATE);
            result.put("messages_per_s", rate.messagesPerSecond());
            output.text("");
            row("rate", rate, Terminal.count(rate.messagesPerSecond()) + " messages a second");
        }
        try (var client = new Client(node, server)) {
            Result latency = measure(client, Kind.LATENCY);
            latency.addTimesTo(result);
            row("latency", latency, latency.describeTimes() + " for a round trip");
        }
        try (var client = new Client(node, server)) {
            Result bandwidth = measure(client, Kind.BANDWIDTH);
            Output.addPaths(result, client.connection())
                    .put("bytes", bandwidth.bytes())
                    .put("bytes_per_s", bandwidth.bytesPerSecond());
            row("throughput", bandwidth, Terminal.size((double) bandwidth.bytesPerSecond()) + "/s");
        }
        output.text("");
        output.text("The data was checked. Between two hosts, try 'farwire serve' and 'farwire bench'.");
        output.json(result);
    }

    private static Result measure(Client client, Kind kind) throws IOException {
        return new Benchmark(new Plan(kind, kind.defaultSize), TIME, OptionalLong.empty()).run(client);
    }

    private void row(String name, Result result, String figures) {
        output.text("  %-10s %6s   %s"
                .formatted(name, Terminal.size((double) result.plan().size()), figures));
    }
}
