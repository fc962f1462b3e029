package io.farwire.verbs;

import java.util.Set;

/** What may be done with registered memory. The local card may always read it. */
public enum Access {
    /** Receives, READs and atomics may store their results here. */
    LOCAL_WRITE(1),
    /** A peer may WRITE. A region needs {@link #LOCAL_WRITE} with it. */
    REMOTE_WRITE(1 << 1),
    /** A peer may READ. */
    REMOTE_READ(1 << 2),
    /** A peer may use atomics. A region needs {@link #LOCAL_WRITE} with it. */
    REMOTE_ATOMIC(1 << 3),
    /** Memory windows may be bound to the region. */
    MW_BIND(1 << 4),
    /** The card may reorder its writes, which is faster on some machines. Ignored where unsupported. */
    RELAXED_ORDERING(1 << 20);

    static final int REMOTE = REMOTE_WRITE.code | REMOTE_READ.code | REMOTE_ATOMIC.code;

    private static final Access[] ALL = values();

    final int code;

    Access(int code) {
        this.code = code;
    }

    /** Uses no iterator, since binding a window is on the data path. */
    static int mask(Set<Access> rights) {
        int mask = 0;
        for (Access right : ALL) {
            mask |= rights.contains(right) ? right.code : 0;
        }
        return mask;
    }
}
