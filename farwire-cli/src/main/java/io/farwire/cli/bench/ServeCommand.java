package io.farwire.cli.bench;

import io.farwire.Address;
import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.cli.common.ListenerOptions;
import io.farwire.cli.common.Service;
import io.farwire.cli.common.Signals;
import io.farwire.cli.common.SizeConverter;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.selftest.SelfTestServer;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code farwire serve}. */
@Command(name = "serve", description = "Is the far end for 'farwire bench' and 'farwire doctor --self-test'.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class ServeCommand implements Callable<Integer> {
    static final String UNTIL_INPUT_ENDS = "--until-input-ends";

    private static final Duration SHUTDOWN = Duration.ofSeconds(1);

    @Parameters(paramLabel = "ADDRESS", description = "Where to listen, such as 0.0.0.0:7471. Port 0 picks a free one.")
    private Address address;

    @Option(
            names = "--max-memory",
            paramLabel = "BYTES",
            defaultValue = "2GiB",
            converter = SizeConverter.class,
            description = "What all clients together may have it allocate. Default: ${DEFAULT-VALUE}.")
    private long maxMemory;

    /** For {@code demo}: a pipe closes however its parent dies. */
    @Option(names = UNTIL_INPUT_ENDS, hidden = true)
    private boolean untilInputEnds;

    @Mixin
    private WaitOption waitOption;

    @Mixin
    private ListenerOptions nodeOptions;

    private ServeCommand() {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        return Signals.runStoppably(this::serve);
    }

    private int serve(CompletableFuture<Void> stop) throws IOException {
        if (untilInputEnds) {
            Thread.ofPlatform().daemon().name("farwire-parent").start(() -> stopAtEndOfInput(stop));
        }
        Config given =
                (Config) nodeOptions.settingsFor(address, waitOption.settings(Math.min(maxMemory / 2, Kind.MAX_SIZE)));
        // It holds only test data, so each client may choose whether to measure encryption or the zero-copy paths.
        Settings settings = given.withDefault(AllSettings.TRUSTED_FABRIC, true);
        var budget = new ServerBudget(maxMemory);
        try (Node node = Node.open(settings)) {
            Listener listener = node.listen(address.toString(), applicant -> {
                if (Service.SELF_TEST.isWantedBy(applicant)) {
                    Service.SELF_TEST.admit(applicant, "");
                    return new SelfTestServer(
                            node,
                            () -> budget.tryTake(SelfTestServer.REGION_BYTES),
                            () -> budget.giveBack(SelfTestServer.REGION_BYTES));
                }
                Service.BENCH.admit(applicant, "");
                return new BenchServer(node, budget, true);
            });
            nodeOptions.announce(listener.address(), "farwire bench latency --to");
            CompletableFuture.anyOf(stop, listener.closed()).join();
            node.shutdown(SHUTDOWN);
            if (!stop.isDone()) {
                throw listener.closed().join();
            }
        }
        return ExitCode.OK;
    }

    private static void stopAtEndOfInput(CompletableFuture<Void> stop) {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException broken) {
            // That is an end too.
        }
        stop.complete(null);
    }
}
