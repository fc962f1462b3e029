package io.farwire.internal.connection.mux;

import io.farwire.Priority;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

    /** Only for the loop. */
    private final Set<String> ofPeer = new HashSet<>(2);

    public LaneNames() {}

    static boolean isValid(String name) {
        return VALID.matcher(name).matches();
    }

    /** Returns false if the peer has a lane of this name already. */
    boolean addOfPeer(String name) {
        return ofPeer.add(name);
    }

    AtomicBoolean pauseOf(String name) {
        return pauses.computeIfAbsent(name, _ -> new AtomicBoolean());
    }
}
