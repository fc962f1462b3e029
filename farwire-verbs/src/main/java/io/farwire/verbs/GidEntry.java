package io.farwire.verbs;

/** An entry of a port's GID table. Immutable. */
public sealed interface GidEntry permits Copies.OfGid {
    /** Its place in the table, which {@link QueuePairPath#gid} takes. */
    int index();

    /** The address. */
    Gid gid();

    /** The protocol; {@link Type#UNKNOWN} with a library too old to say. */
    Type type();

    /** The index of its network interface, or 0 if there is none or it is not known. */
    int interfaceIndex();

    /** {@code enum ibv_gid_type}. iWARP devices report {@link #IB}. */
    enum Type {
        IB,
        ROCE_V1,
        ROCE_V2,
        UNKNOWN
    }
}
