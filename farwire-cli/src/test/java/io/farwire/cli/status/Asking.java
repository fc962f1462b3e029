package io.farwire.cli.status;

import io.farwire.cli.Farwire;
import io.farwire.internal.status.Document;
import io.farwire.testkit.Await;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Asks a process, for a test. */
final class Asking {
    private Asking() {}

    /** Returns its status once that meets the condition. */
    static Document until(long pid, String what, Predicate<Document> condition) throws IOException {
        var sampler = new Sampler(StatusClient.ofThisUser());
        var latest = new AtomicReference<Document>();
        Await.until(what, () -> {
            latest.set(sampler.sample(pid).orElseThrow());
            return condition.test(latest.get());
        });
        return latest.get();
    }

    /** What {@code farwire status} prints. */
    static String status(Object... arguments) throws Exception {
        return Farwire.runHere(
                        Stream.concat(Stream.of("status"), Stream.of(arguments)).toArray())
                .withStatus(0)
                .stdout();
    }

    static List<String> waits(Document process) {
        return process.children("connections").stream()
                .flatMap(connection -> connection.texts("waiting_for").stream())
                .sorted()
                .toList();
    }
}
