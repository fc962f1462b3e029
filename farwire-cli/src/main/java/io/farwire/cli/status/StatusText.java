package io.farwire.cli.status;

import io.farwire.Transport;
import io.farwire.WaitReason;
import io.farwire.cli.common.Terminal;
import io.farwire.internal.status.Document;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A status as lines for people. They hold text from peers and other processes, so whoever prints them must make it printable. */
final class StatusText {
    private static final int EVENTS_IN_BRIEF = 3;
    private static final int FRAMES_IN_BRIEF = 4;

    private static final Map<String, String> WAITS = Map.of(
            WaitReason.BLOCKED_HANDLER.toString(), "a blocked handler",
            WaitReason.OWN_APPLICATION.toString(), "this application",
            WaitReason.MEMORY_BUDGET.toString(), "the memory budget",
            WaitReason.PEER_APPLICATION.toString(), "the peer's application",
            WaitReason.CREDIT.toString(), "credit",
            WaitReason.NETWORK.toString(), "the network");

    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("MM-dd HH:mm:ss", Locale.ROOT).withZone(ZoneId.systemDefault());

    private final List<String> lines = new ArrayList<>();
    private final boolean isBrief;

    private StatusText(boolean isBrief) {
        this.isBrief = isBrief;
    }

    static List<String> ofAll(List<Document> processes) {
        if (processes.isEmpty()) {
            return List.of("No process of this user has a Farwire node open.");
        }
        var table = new Table("PID", "PROGRAM", "CONNECTIONS", "SENT/s", "RECEIVED/s", "LISTENERS");
        for (Document process : processes) {
            String pid = Long.toString(process.number("pid"));
            if (process.has("error")) {
                table.row(pid, "?");
                table.note(process.text("error"));
                continue;
            }
            table.row(
                    pid,
                    process.text("program"),
                    orElse(counts(process.child("transports"), name -> name), "none"),
                    size(process, "sent_bytes_per_s"),
                    size(process, "received_bytes_per_s"),
                    listeners(process));
            String waits = counts(process.child("waits"), name -> "for " + WAITS.getOrDefault(name, name));
            if (!waits.isEmpty()) {
                table.note("Waiting: " + waits);
            }
            failuresOfListeners(process).forEach(table::note);
        }
        return table.lines();
    }

    /** @param isBrief whether it has to fit a screen */
    static List<String> of(Document process, boolean isBrief) {
        var text = new StatusText(isBrief);
        text.lines.add("Process " + process.number("pid") + ", " + process.text("program"));
        text.field("Listening", orElse(listeners(process), "nowhere"));
        failuresOfListeners(process).forEach(failure -> text.field("", failure));
        List<Document> nodes = process.children("nodes");
        for (Document node : nodes) {
            if (nodes.size() > 1) {
                text.lines.add("Node " + node.number("node"));
            }
            text.node(node);
        }
        process.children("loops").stream()
                .filter(loop -> loop.number("blocked_ns") > 0)
                .forEach(text::blockedLoop);
        process.children("cards").forEach(text::card);
        text.recent(process.children("recent"));
        text.connections(process.children("connections"));
        return text.lines;
    }

    private void field(String name, String value) {
        lines.add("  %-17s%s".formatted(name, value));
    }

    private void node(Document node) {
        field(
                "Traffic",
                "%s/s sent, %s/s received"
                        .formatted(size(node, "sent_bytes_per_s"), size(node, "received_bytes_per_s")));
        Document latency = node.child("request_latency");
        if (latency.number("count") > 0) {
            field(
                    "Requests",
                    "%s: half within %s, 99%% within %s"
                            .formatted(
                                    Terminal.count(latency.number("count")),
                                    bound(latency.number("p50_ns")),
                                    bound(latency.number("p99_ns"))));
        }
        field("Memory budget", size(node, "budget_used_bytes") + " of " + size(node, "budget_limit_bytes"));
        long limit = node.number("registered_limit_bytes");
        long refused = node.number("registrations_refused");
        if (limit > 0 || refused > 0) {
            field(
                    "Locked memory",
                    size(node, "registered_bytes")
                            + (limit == Long.MAX_VALUE
                                    ? ", with no limit"
                                    : " of " + size(node, "registered_limit_bytes")));
        }
        if (refused > 0) {
            field(
                    "",
                    "The lock limit has been reached " + Terminal.count(refused, "time")
                            + ". Raise 'ulimit -l', or rdma.max-locked if it is set.");
        }
    }

    private static String bound(long nanos) {
        return nanos == Long.MAX_VALUE ? "no bound" : Terminal.time(nanos);
    }

    private void blockedLoop(Document loop) {
        lines.add("");
        lines.add("A handler has blocked the loop on %s for %s:"
                .formatted(loop.text("thread"), Terminal.time(loop.number("blocked_ns"))));
        loop.texts("stack").stream()
                .filter(frame -> !isBrief || !frame.startsWith("java.base"))
                .limit(isBrief ? FRAMES_IN_BRIEF : Long.MAX_VALUE)
                .forEach(frame -> lines.add("  at " + frame));
    }

    private void card(Document card) {
        lines.add("");
        lines.add("Card " + card.text("device") + (card.has("port") ? " port " + card.number("port") : "")
                + ", for all processes");
        for (Cards.Group group : Cards.Group.values()) {
            Document counters = card.child(group.field());
            String found = join(counters.fields().keySet().stream()
                    .filter(name -> counters.number(name) != 0)
                    .map(name -> counter(
                            name, counters.number(name), card.child("increases").number(name))));
            field(
                    group.name().charAt(0) + group.field().substring(1),
                    orElse(found, counters.fields().isEmpty() ? "not counted by this driver" : "none"));
        }
    }

    private static String counter(String name, long value, long increase) {
        return name + " " + value + (increase > 0 ? " (+" + increase + ")" : "");
    }

    private void recent(List<Document> events) {
        if (events.isEmpty()) {
            return;
        }
        var table = new Table("TIME", "EVENT", "PEER", "CAUSE");
        for (Document event :
                events.subList(isBrief ? Math.max(0, events.size() - EVENTS_IN_BRIEF) : 0, events.size())) {
            String subject = event.text("subject");
            String cause = event.text("cause");
            table.row(
                    TIME.format(Instant.ofEpochMilli(event.number("time_ms"))),
                    event.text("event").replace('_', ' ') + (subject.isEmpty() ? "" : " (" + subject + ")"),
                    event.text("peer"),
                    (cause.isEmpty() ? "" : cause + ": ") + event.text("detail"));
        }
        lines.add("");
        lines.addAll(table.lines());
    }

    /** Those that wait come first, and then the busiest. A narrow terminal cuts the last columns off, so they matter least. */
    private void connections(List<Document> connections) {
        lines.add("");
        if (connections.isEmpty()) {
            lines.add("No connections.");
            return;
        }
        var table = new Table(
                "PEER", "PATHS", "WAITING FOR", "SENT/s", "RECEIVED/s", "TO SEND", "TO DELIVER", "ENCRYPTED", "LOCAL");
        Map<String, Long> notes = connections.stream()
                .flatMap(this::notes)
                .collect(Collectors.groupingBy(note -> note, LinkedHashMap::new, Collectors.counting()));
        notes.values().removeIf(count -> count == 1);
        connections.stream()
                .sorted(Comparator.comparing((Document connection) ->
                                connection.texts("waiting_for").isEmpty())
                        .thenComparingLong(connection ->
                                -connection.number("sent_bytes_per_s") - connection.number("received_bytes_per_s")))
                .forEach(connection -> {
                    connection(connection, table);
                    notes(connection).filter(note -> !notes.containsKey(note)).forEach(table::note);
                });
        lines.addAll(table.lines());
        notes.forEach((note, count) -> lines.add("For " + Terminal.count(count) + " of those on TCP: " + note));
    }

    private static void connection(Document connection, Table table) {
        Document metrics = connection.child("metrics");
        table.row(
                connection.text("remote"),
                paths(connection),
                orElse(join(connection.texts("waiting_for").stream().map(name -> WAITS.getOrDefault(name, name))), "-"),
                size(connection, "sent_bytes_per_s"),
                size(connection, "received_bytes_per_s"),
                size(metrics, "send_queue_bytes"),
                size(metrics, "receive_queue_bytes"),
                connection.is("encrypted") ? "yes" : "no",
                connection.text("local"));
    }

    /** Why a connection is on TCP. */
    private Stream<String> notes(Document connection) {
        if (isBrief || !connection.text("transport").equals(Transport.TCP.toString())) {
            return Stream.empty();
        }
        if (connection.has("plain_socket")) {
            return Stream.of("A plain socket: " + connection.text("plain_socket"));
        }
        return connection.children("fallbacks").stream()
                .map(fallback -> "Passed over %s (%s): %s"
                        .formatted(fallback.text("transport"), fallback.text("reason"), fallback.text("detail")));
    }

    /** The transport in use is always named, though a socket is no path until it has carried something. */
    private static String paths(Document connection) {
        List<Document> paths = connection.children("paths");
        String transport = connection.text("transport");
        boolean isListed =
                paths.stream().anyMatch(path -> path.text("transport").equals(transport));
        return join(Stream.concat(
                isListed ? Stream.empty() : Stream.of(transport), paths.stream().map(StatusText::path)));
    }

    private static String path(Document path) {
        return path.text("transport")
                + (path.has("device") ? " " + path.text("device") : "")
                + (path.is("up") ? "" : " (down)");
    }

    private static String listeners(Document process) {
        return join(process.children("listeners").stream().map(listener -> listener.text("address")));
    }

    private static Stream<String> failuresOfListeners(Document process) {
        return process.children("listeners").stream()
                .filter(listener -> listener.has("failure"))
                .map(listener -> listener.text("failure"));
    }

    private static String counts(Document counts, Function<String, String> label) {
        return join(counts.fields().keySet().stream().map(name -> counts.number(name) + " " + label.apply(name)));
    }

    private static String size(Document document, String name) {
        return document.has(name) ? Terminal.size((double) document.number(name)) : "-";
    }

    private static String join(Stream<String> items) {
        return items.collect(Collectors.joining(", "));
    }

    private static String orElse(String text, String ifEmpty) {
        return text.isEmpty() ? ifEmpty : text;
    }
}
