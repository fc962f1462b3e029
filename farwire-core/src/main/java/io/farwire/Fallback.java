package io.farwire;

/** Why a connection passed over a transport. Immutable, and equal to another that says the same. */
public interface Fallback {
    /** Kinds of obstacle. More may be added. */
    enum Reason {
        /** An address or a setting at either end rules it out. */
        DISABLED(false),
        /** The operating system or a library is missing. */
        UNSUPPORTED(false),
        /** The peer is on another host, or in a container that shares no memory with this one. */
        DIFFERENT_HOST(false),
        /** There is no RDMA device that can be opened. */
        NO_DEVICE(false),
        /** There is a device, but no port of it is ready. */
        PORT_DOWN(true),
        /** The two ends have no RDMA addresses on a common network. */
        NO_COMMON_NETWORK(false),
        /** Not enough memory may be locked. */
        LOCKED_MEMORY(true),
        /** The path was set up, but nothing came back over it. */
        NO_ANSWER(true),
        /** Setting the path up failed. */
        FAILED(true);

        private final boolean temporary;

        Reason(boolean temporary) {
            this.temporary = temporary;
        }
    }

    /** The transport that was not used. */
    Transport transport();

    /** The kind of obstacle. */
    Reason reason();

    /** A sentence or two for people, with the cause and the fix. */
    String detail();

    /** Whether a later connection might succeed with no change of set-up. */
    default boolean isTemporary() {
        return reason().temporary;
    }
}
