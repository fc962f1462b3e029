package io.farwire.cli.status;

import io.farwire.cli.common.Failure;
import io.farwire.internal.status.Document;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/** Asks processes again and again. Each answer is compared with the one before, which gives the rates. */
final class Sampler {
    private final StatusClient client;
    private final Map<Long, SortedMap<String, Document>> earlier = new ConcurrentHashMap<>();

    Sampler(StatusClient client) {
        this.client = client;
    }

    /** As {@link ProcessStatus#of}. Empty if the process has no node. */
    Optional<Document> sample(long pid) throws IOException {
        SortedMap<String, Document> nodes = client.ask(pid);
        SortedMap<String, Document> before = earlier.put(pid, nodes);
        return nodes.isEmpty()
                ? Optional.empty()
                : Optional.of(ProcessStatus.of(pid, nodes, Objects.requireNonNullElse(before, nodes)));
    }

    /** As {@link #summarize}, for all of this user's processes. */
    List<Document> sampleAll() throws IOException {
        return summarize(client.processes());
    }

    /** As {@link ProcessStatus#summary}, for each. They are asked at once, since any may be slow. */
    List<Document> summarize(List<Long> pids) {
        earlier.keySet().retainAll(pids);
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<CompletableFuture<Optional<Document>>> answers = pids.stream()
                    .map(pid -> CompletableFuture.supplyAsync(() -> summary(pid), threads))
                    .toList();
            return answers.stream().flatMap(answer -> answer.join().stream()).toList();
        }
    }

    /** Those that failed to answer are not waited for a second time, and come last. */
    List<Document> sampleAgain(List<Document> summaries) {
        List<Long> answered = summaries.stream()
                .filter(process -> !process.has("error"))
                .map(process -> process.number("pid"))
                .toList();
        return Stream.concat(summarize(answered).stream(), summaries.stream().filter(process -> process.has("error")))
                .toList();
    }

    private Optional<Document> summary(long pid) {
        try {
            return sample(pid).map(ProcessStatus::summary);
        } catch (IOException failure) {
            return Optional.of(new Document().put("pid", pid).put("error", Failure.reason(failure)));
        }
    }
}
