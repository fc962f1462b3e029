package io.farwire.sim;

/** What a simulated card really does, whatever it says of itself. {@link Profile} cites the source of each. */
public enum Quirk {
    /** Allocating a memory window fails. */
    NO_WINDOWS,
    /** A memory window can be allocated, but the post of its bind fails. */
    NO_BINDS,
    /** A window's key reaches all of the region beneath it. */
    IGNORES_WINDOW_RANGE,
    /** Sending a packet again runs the binds behind it again. */
    REPEATS_BINDS,
    /** Seven retries mean for ever. */
    ENDLESS_RETRIES,
    /** It waits about a second before it sends a packet again, whatever it is told. */
    FIXED_ACK_TIMEOUT,
    /** It ignores an acknowledgement timeout above 20. */
    SHORT_ACK_TIMEOUT,
    /** Too large an inline size is reduced, and no error says so. */
    CLAMPS_INLINE,
    /** Any inline size is granted, and an inline request is then read through its key. */
    IGNORES_INLINE,
    /** Some short inline requests arrive changed. */
    GARBLES_INLINE,
    /** A request's first buffer is taken for each of the others. */
    BREAKS_GATHER_LISTS,

    /** A READ's target needs the right to remote writes. */
    READ_SINK_IS_REMOTE,
    /** A post to a failed queue pair is refused. */
    REFUSES_LATE_POSTS,
    /** A post to a failed queue pair is accepted, and never completes. */
    LOSES_LATE_POSTS,
    /** A region cannot be registered for atomics or for windows. */
    NO_SPECIAL_RIGHTS,
    /** Its port gives zero as the size of its largest message. */
    STATES_NO_LARGEST_MESSAGE,
    /** Its connection manager has no IPv6. */
    IPV4_ONLY,
    /** A long WRITE completes, but its last byte is wrong. No known card does this. */
    CORRUPTS_WRITES,
    /** A long READ completes, but its last byte is wrong. No known card does this. */
    CORRUPTS_READS,
    /** A key works on after it has been revoked. No known card does this. */
    KEEPS_DEAD_KEYS
}
