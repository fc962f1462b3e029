package io.farwire.cli.bench;

import io.farwire.Address;
import io.farwire.Node;
import io.farwire.cli.common.Choice;
import io.farwire.cli.common.ClientOptions;
import io.farwire.cli.common.Json;
import io.farwire.cli.common.Output;
import io.farwire.cli.common.SizeConverter;
import io.farwire.cli.common.Terminal;
import io.farwire.internal.runtime.config.parse.Quantities;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code farwire bench}. */
@Command(name = "bench", description = "Measures the way to a 'farwire serve', and checks the data that it moves.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class BenchCommand implements Callable<Integer> {
    private static final Duration TIME = Duration.ofSeconds(2);

    @Parameters(paramLabel = "KIND", converter = KindName.class, description = "One of ${COMPLETION-CANDIDATES}.")
    private Kind kind;

    @Option(names = "--to", paramLabel = "ADDRESS", required = true, description = "Where the server listens.")
    private Address to;

    @Option(
            names = "--size",
            paramLabel = "BYTES",
            converter = SizeConverter.class,
            description = "Of each message or transfer. Default: 64 for latency and rate, 8 for atomic, else 1MiB.")
    private @Nullable Long size;

    @Option(names = "--count", paramLabel = "N", description = "How many to measure. Default: two seconds' worth.")
    private @Nullable String count;

    @Mixin
    private WaitOption waitOption;

    @Mixin
    private ClientOptions nodeOptions;

    @Mixin
    private Output output;

    @Spec
    private CommandSpec spec;

    private BenchCommand() {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        Plan plan = plan();
        var benchmark = new Benchmark(plan, TIME, count());
        try (Node node = Node.open(nodeOptions.settings(waitOption.settings(plan.size())));
                var client = new Client(node, to)) {
            Json transport = output.transport(client.connection());
            Result result = benchmark.run(client);
            output.json(result.addTo(Output.addPaths(transport, client.connection())));
            describe(result);
        }
        return ExitCode.OK;
    }

    private Plan plan() {
        long bytes = Objects.requireNonNullElse(size, kind.defaultSize);
        if (kind.allows(bytes)) {
            return new Plan(kind, bytes);
        }
        throw wrongUsage(
                kind == Kind.ATOMIC
                        ? "An atomic operation is always on 8 bytes. Leave --size out."
                        : "For %s, --size must be from %d B to %s."
                                .formatted(kind, kind.minSize, Quantities.sizeText(Kind.MAX_SIZE)));
    }

    private OptionalLong count() {
        if (count == null) {
            return OptionalLong.empty();
        }
        long number;
        try {
            number = Quantities.count(count);
        } catch (IllegalArgumentException e) {
            number = 0;
        }
        if (number < 1) {
            throw wrongUsage("--count must be a whole number from 1 up, not '" + count + "'.");
        }
        return OptionalLong.of(number);
    }

    private void describe(Result result) {
        output.text("%s: %s of %s in %s, data checked"
                .formatted(
                        kind,
                        Terminal.count(result.count(), kind.usesRegion() ? "operation" : "message"),
                        Terminal.size((double) result.plan().size()),
                        Terminal.time(result.nanos())));
        output.text("  throughput  " + result.describeRate());
        if (result.hasTimes()) {
            output.text("  round trip  " + result.describeTimes());
        }
    }

    private ParameterException wrongUsage(String message) {
        return new ParameterException(spec.commandLine(), message);
    }

    static final class KindName extends Choice<Kind> {
        KindName() {
            super(Kind.class);
        }
    }
}
