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

/** Asks processes again and again. Each answer is compared with the one before, which gives the rates. */
final class Sampler {
    private final StatusClient client = new StatusClient();
    private final Map<Long, SortedMap<String, Document>> earlier = new ConcurrentHashMap<>();

    Sampler() throws IOException {}

    /** As {@link ProcessStatus#of}. Empty if the process has no node. */
    Optional<Document> sample(long pid) throws IOException {
        SortedMap<String, Document> nodes = client.ask(pid);
        SortedMap<String, Document> before = earlier.put(pid, nodes);
        return nodes.isEmpty()
                ? Optional.empty()
                : Optional.of(ProcessStatus.of(pid, nodes, Objects.requireNonNullElse(before, nodes)));
    }

    /** As {@link ProcessStatus#summary}, for each of this user's processes. They are asked at once, since any may be slow. */
    List<Document> sampleAll() throws IOException {
        List<Long> pids = client.processes();
        earlier.keySet().retainAll(pids);
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<CompletableFuture<Optional<Document>>> answers = pids.stream()
                    .map(pid -> CompletableFuture.supplyAsync(() -> summarize(pid), threads))
                    .toList();
            return answers.stream().flatMap(answer -> answer.join().stream()).toList();
        }
    }

    private Optional<Document> summarize(long pid) {
        try {
            return sample(pid).map(ProcessStatus::summary);
        } catch (IOException failure) {
            return Optional.of(new Document().put("pid", pid).put("error", Failure.reason(failure)));
        }
    }
}
