package io.farwire.cli.status;

import io.farwire.internal.status.Document;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Picks out of the kernel's counters for each port those that tell of trouble. Every driver has its own names for them. */
final class Cards {
    /** A counter belongs to the first of these that its name matches. */
    enum Group {
        RETRANSMISSIONS(
                "retrans|retry|retries|seq_err|out_of_seq|duplicate|dup_req|ack_timeout|to_exceeded|nak|rnr|out_of_buffer"),
        CONGESTION("cnp|ecn|xmit_wait|slow_restart"),
        ERRORS("err|discard|drop|link_downed|overflow");

        private final Pattern names;

        Group(String names) {
            this.names = Pattern.compile(names, Pattern.CASE_INSENSITIVE);
        }

        String field() {
            return name().toLowerCase(Locale.ROOT);
        }

        static Optional<Group> of(String counter) {
            return Stream.of(values())
                    .filter(group -> group.names.matcher(counter).find())
                    .findFirst();
        }
    }

    private static final Pattern COUNTER = Pattern.compile("([^/]+)/(\\d{1,3})/(.+)");

    private Cards() {}

    /** One document for each port, and one for each device in use whose driver counts nothing. The counters are {@code device/port/name}. */
    static List<Document> of(SortedMap<String, Long> counters, Map<String, Long> earlier, List<Document> connections) {
        Map<String, Document> cards = new TreeMap<>();
        counters.forEach((key, value) -> {
            Matcher name = COUNTER.matcher(key);
            if (name.matches()) {
                Document card = cards.computeIfAbsent(
                        name.group(1) + "/" + name.group(2),
                        _ -> newCard(name.group(1)).put("port", Long.parseLong(name.group(2))));
                Group.of(name.group(3)).ifPresent(group -> {
                    card.child(group.field()).put(name.group(3), value);
                    long increase = value - earlier.getOrDefault(key, value);
                    if (increase > 0) {
                        card.child("increases").put(name.group(3), increase);
                    }
                });
            }
        });
        connections.stream()
                .flatMap(connection -> connection.children("paths").stream())
                .map(path -> path.text("device"))
                .distinct()
                .filter(device ->
                        !device.isEmpty() && cards.keySet().stream().noneMatch(port -> port.startsWith(device + "/")))
                .toList()
                .forEach(device -> cards.put(device, newCard(device)));
        return List.copyOf(cards.values());
    }

    private static Document newCard(String device) {
        Document card = new Document().put("device", device);
        Stream.of(Group.values()).forEach(group -> card.put(group.field(), new Document()));
        return card.put("increases", new Document());
    }
}
