package io.farwire.cli.status;

import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Terminal;
import java.io.Console;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

/** {@code farwire top}. */
@Command(name = "top", description = "Shows what 'status' does, once a second, until Ctrl-C.")
public final class TopCommand implements Callable<Integer> {
    private static final Duration PERIOD = Duration.ofSeconds(1);

    @Parameters(
            arity = "0..1",
            paramLabel = "PID",
            description = "The process to show. Without it, all of this user's.")
    private @Nullable Long pid;

    @Override
    public Integer call() throws IOException, InterruptedException {
        var sampler = new Sampler(StatusClient.ofThisUser());
        if (pid == null) {
            var _ = sampler.sampleAll();
        } else if (sampler.sample(pid).isEmpty()) {
            throw StatusClient.nothingAt(pid);
        }
        boolean isTerminal = isTerminal();
        Thread.sleep(StatusCommand.SAMPLE);
        // The terminal is never left in a special state, so a signal may simply end the JVM.
        for (List<String> lines = next(sampler); !lines.isEmpty(); lines = next(sampler)) {
            System.out.print(isTerminal ? Screen.redraw(lines) : Screen.append(lines));
            if (System.out.checkError()) {
                return ExitCode.OK;
            }
            Thread.sleep(PERIOD);
        }
        Terminal.out("Process " + pid + " has ended, or closed its last node.");
        return ExitCode.OK;
    }

    @SuppressWarnings("SystemConsoleNull") // From JDK 25 on it is null again without a terminal.
    private static boolean isTerminal() {
        Console console = System.console();
        return console != null && console.isTerminal();
    }

    /** Empty once there is nothing more to show. A process that is slow to answer is watched on. */
    private List<String> next(Sampler sampler) throws IOException {
        if (pid == null) {
            return StatusText.ofAll(sampler.sampleAll());
        }
        try {
            return sampler.sample(pid)
                    .map(process -> StatusText.of(process, true))
                    .orElse(List.of());
        } catch (Failure silent) {
            return List.of(Failure.reason(silent));
        }
    }
}
