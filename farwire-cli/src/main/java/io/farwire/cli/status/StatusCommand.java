package io.farwire.cli.status;

import io.farwire.cli.common.Json;
import io.farwire.cli.common.Output;
import io.farwire.internal.status.Document;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code farwire status}. */
@Command(
        name = "status",
        description = "Lists this user's Farwire processes, or shows one's connections and what they wait for.")
public final class StatusCommand implements Callable<Integer> {
    /** The time between the two answers that give the rates. */
    static final Duration SAMPLE = Duration.ofMillis(500);

    @Parameters(arity = "0..1", paramLabel = "PID", description = "The process to show.")
    private @Nullable Long pid;

    @Mixin
    private Output output = new Output();

    @Override
    public Integer call() throws IOException, InterruptedException {
        var sampler = new Sampler(StatusClient.ofThisUser());
        if (pid == null) {
            list(sampler);
        } else {
            show(sampler, pid);
        }
        return ExitCode.OK;
    }

    private void list(Sampler sampler) throws IOException, InterruptedException {
        List<Document> processes = sampler.sampleAll();
        if (!processes.isEmpty()) {
            Thread.sleep(SAMPLE);
            processes = sampler.sampleAgain(processes);
        }
        StatusText.ofAll(processes).forEach(output::text);
        output.json(toJson(new Document().put("processes", processes)));
    }

    private void show(Sampler sampler, long pid) throws IOException, InterruptedException {
        Document first = sampler.sample(pid).orElseThrow(() -> StatusClient.nothingAt(pid));
        Thread.sleep(SAMPLE);
        Document process = sampler.sample(pid).orElse(first);
        StatusText.of(process, false).forEach(output::text);
        output.json(toJson(process));
    }

    private static Json toJson(Document document) {
        var json = new Json();
        document.fields().forEach((name, value) -> json.put(name, toJsonValue(value)));
        return json;
    }

    private static Object toJsonValue(Object value) {
        return switch (value) {
            case Document document -> toJson(document);
            case List<?> items -> items.stream().map(StatusCommand::toJsonValue).toList();
            default -> value;
        };
    }
}
