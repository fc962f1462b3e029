package io.farwire.verbs;

/**
 * An entry of a port's GID table.
 *
 * @param index its place in the table, which {@link QueuePairPath#gid} takes
 * @param gid the address
 * @param type the protocol; {@link Type#UNKNOWN} with a library too old to say
 * @param interfaceIndex the index of its network interface, or 0 if there is none or it is not known
 */
public record GidEntry(int index, Gid gid, Type type, int interfaceIndex) {
    /** {@code enum ibv_gid_type}. iWARP devices report {@link #IB}. */
    public enum Type {
        IB,
        ROCE_V1,
        ROCE_V2,
        UNKNOWN
    }
}
