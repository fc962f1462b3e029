package io.farwire.cli.status;

import io.farwire.cli.common.Output;
import io.farwire.internal.status.Document;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Makes one description of a process, which is what {@code --json} prints, from two answers of each of its nodes. */
final class ProcessStatus {
    private ProcessStatus() {}

    /** Both maps have the nodes by name. A node that is new has no rates yet. */
    static Document of(long pid, SortedMap<String, Document> nodes, Map<String, Document> earlier) {
        nodes.forEach((name, node) -> addRates(node, earlier.getOrDefault(name, node)));
        List<Document> all = List.copyOf(nodes.values());
        List<Document> connections = gather(all, node -> node.children("connections"));
        return new Document()
                .put("pid", pid)
                .put("program", all.getFirst().text("program"))
                .put("nodes", gather(all, node -> List.of(node.child("totals"))))
                .put("listeners", gather(all, node -> node.children("listeners")))
                .put("connections", connections)
                .put("loops", gather(all, node -> node.children("loops")))
                .put("cards", Cards.of(portCounters(all), portCounters(earlier.values()), connections))
                .put(
                        "recent",
                        gather(all, node -> node.children("recent")).stream()
                                .sorted(Comparator.comparingLong(event -> event.number("time_ms")))
                                .toList());
    }

    /** One list for all the nodes, in which each item says whose it is. */
    private static List<Document> gather(List<Document> nodes, Function<Document, List<Document>> items) {
        List<Document> all = new ArrayList<>();
        for (int number = 0; number < nodes.size(); number++) {
            for (Document item : items.apply(nodes.get(number))) {
                all.add(item.put("node", number));
            }
        }
        return all;
    }

    private static SortedMap<String, Long> portCounters(Collection<Document> nodes) {
        SortedMap<String, Long> all = new TreeMap<>();
        for (Document node : nodes) {
            Document counters = node.child("port_counters");
            counters.fields().keySet().forEach(name -> all.put(name, counters.number(name)));
        }
        return all;
    }

    private static void addRates(Document node, Document earlier) {
        addRates(node.child("totals"), node.child("totals"), earlier.child("totals"));
        Map<Long, Document> before = new HashMap<>();
        earlier.children("connections")
                .forEach(connection -> before.put(connection.number("id"), connection.child("metrics")));
        Document unopened =
                new Document().put("clock_nanos", earlier.child("totals").number("clock_nanos"));
        for (Document connection : node.children("connections")) {
            if (connection.has("metrics")) {
                addRates(
                        connection,
                        connection.child("metrics"),
                        before.getOrDefault(connection.number("id"), unopened));
            }
        }
    }

    private static void addRates(Document target, Document now, Document before) {
        long nanos = now.number("clock_nanos") - before.number("clock_nanos");
        // A count falls only if a new node has taken the name of one that has closed.
        ToLongFunction<String> rate =
                name -> Output.perSecond(Math.max(0, now.number(name) - before.number(name)), nanos);
        target.put("sent_bytes_per_s", rate.applyAsLong("bytes_submitted") + rate.applyAsLong("region_bytes_written"))
                .put("received_bytes_per_s", rate.applyAsLong("bytes_received") + rate.applyAsLong("region_bytes_read"))
                .put("sent_messages_per_s", rate.applyAsLong("messages_submitted"))
                .put("received_messages_per_s", rate.applyAsLong("messages_received"));
    }

    /** What the list of processes shows of one. */
    static Document summary(Document process) {
        List<Document> connections = process.children("connections");
        Document summary = new Document().put("pid", process.number("pid")).put("program", process.text("program"));
        for (String rate : List.of("sent_bytes_per_s", "received_bytes_per_s")) {
            summary.put(
                    rate,
                    process.children("nodes").stream()
                            .mapToLong(node -> node.number(rate))
                            .sum());
        }
        return summary.put("transports", count(connections.stream().map(connection -> connection.text("transport"))))
                .put(
                        "waits",
                        count(connections.stream().flatMap(connection -> connection.texts("waiting_for").stream())))
                .put("listeners", process.children("listeners"));
    }

    private static Document count(Stream<String> words) {
        Document counts = new Document();
        words.sorted().forEach(word -> counts.put(word, counts.number(word) + 1));
        return counts;
    }
}
