package io.farwire.internal.connection.mux;

import io.farwire.Priority;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;

/** What the two ends know a lane by, and whether this end has paused the peer's lane of that name. Any thread may use it. */
public final class LaneNames {
    static final String DEFAULT = "";

    /** By their numbers on the wire. */
    static final List<Priority> PRIORITIES = List.of(Priority.LOW, Priority.NORMAL, Priority.HIGH);

    private static final Pattern VALID = Pattern.compile("\\p{Print}{0,64}");

    /** The two ends' lanes bound it. */
    private final Map<String, AtomicBoolean> pauses = new ConcurrentHashMap<>(2);

    public LaneNames() {}

    static boolean isValid(String name) {
        return VALID.matcher(name).matches();
    }

    AtomicBoolean pauseOf(String name) {
        return pauses.computeIfAbsent(name, _ -> new AtomicBoolean());
    }
}
