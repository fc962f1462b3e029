package io.farwire.sim;

import io.farwire.verbs.Errno;
import java.util.ArrayList;
import java.util.List;

/** A level-triggered file descriptor. */
final class Descriptor {
    /** Far from the process's real descriptors. */
    static final int FIRST = 1_000_000;

    final int number;
    final List<SimPoller> watchers = new ArrayList<>(1);
    private final Audit audit;
    private boolean readable;
    private boolean closed;

    Descriptor(int number, Audit audit) {
        this.number = number;
        this.audit = audit;
    }

    boolean isReadable() {
        return readable;
    }

    void setReadable(boolean readable) {
        this.readable = readable;
        if (readable) {
            watchers.forEach(SimPoller::stir);
        }
    }

    void watch(SimPoller poller) {
        if (closed || watchers.contains(poller)) {
            throw audit.misuse(Errno.EINVAL, "a descriptor was watched twice, or after it was closed");
        }
        watchers.add(poller);
        setReadable(readable);
    }

    void close() {
        if (!watchers.isEmpty()) {
            audit.misuse("a descriptor was closed while a poller watched it");
        }
        closed = true;
        readable = false;
    }
}
