package io.farwire.integration;

import java.util.List;
import java.util.regex.Pattern;

/** What a JVM's connections did, from the lines that {@code FARWIRE_LOG=debug} puts on its standard error. */
public record Traffic(String log) {
    private static final Pattern OPENED = Pattern.compile("farwire: \\S+ -> \\S+ transport=(\\w+)");
    private static final Pattern CLOSED =
            Pattern.compile("farwire: \\S+ -> \\S+ closed, over (\\w+): sent=(\\d+) received=(\\d+)");

    /** Each connection's transport. */
    public List<String> transports() {
        return OPENED.matcher(log).results().map(line -> line.group(1)).toList();
    }

    /** By the counters of the connections that have ended. */
    public long sentOver(String transport) {
        return sum(transport, 2);
    }

    /** By the counters of the connections that have ended. */
    public long receivedOver(String transport) {
        return sum(transport, 3);
    }

    private long sum(String transport, int group) {
        return CLOSED.matcher(log)
                .results()
                .filter(line -> line.group(1).equals(transport))
                .mapToLong(line -> Long.parseLong(line.group(group)))
                .sum();
    }
}
