package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.verbs.Errno;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The record of what was misused and what is still open. */
final class Audit {
    private static final int MAX_MISUSES = 20;

    final Set<Resource> open = new LinkedHashSet<>();
    private final List<String> misuses = new ArrayList<>();
    private boolean tolerant;

    /** Also returns an exception, for the calls that a real card would refuse. The loop cannot swallow the record. */
    DeviceException misuse(Errno errno, String what) {
        misuse(what);
        return new DeviceException(errno, what);
    }

    void misuse(String what) {
        if (misuses.size() < MAX_MISUSES) {
            misuses.add(what + caller());
        }
    }

    void tolerate() {
        tolerant = true;
    }

    boolean isFatal() {
        return !tolerant && !misuses.isEmpty();
    }

    List<String> misuses() {
        return misuses;
    }

    List<String> takeMisuses() {
        List<String> taken = List.copyOf(misuses);
        misuses.clear();
        return taken;
    }

    List<String> leaks() {
        return open.stream()
                .filter(resource -> !(resource instanceof SimDevice))
                .map(Resource::toString)
                .toList();
    }

    private static String caller() {
        return StackWalker.getInstance()
                .walk(frames -> frames.filter(frame -> frame.getClassName().startsWith("io.farwire.internal."))
                        .findFirst()
                        .map(frame -> " (" + frame.getFileName() + ":" + frame.getLineNumber() + ")")
                        .orElse(""));
    }
}
