package io.farwire.internal.transport.rdma.device;

import java.util.List;

/**
 * One port of a device, at one moment.
 *
 * @param number counted from one
 * @param iwarp whether queue pairs come up only through the connection manager
 * @param lid zero on Ethernet, and on InfiniBand until a subnet manager assigns one
 * @param mtuBytes the active MTU, from 256 to 4096
 * @param grhRequired whether InfiniBand packets need a global header even within the subnet
 * @param gids the entries in use, by rising index
 * @param partitionKeys the table of P_Keys, in which an entry whose low 15 bits are zero is empty
 */
public record Port(
        String device,
        int number,
        State state,
        LinkLayer linkLayer,
        boolean iwarp,
        int lid,
        int mtuBytes,
        long maxMessageBytes,
        boolean grhRequired,
        List<Gid> gids,
        List<Integer> partitionKeys) {

    /** The bit of a P_Key that marks a full member. Two limited members cannot talk to each other. */
    public static final int FULL_MEMBER = 0x8000;

    /** The P_Key of a fabric without partitions, and of Ethernet. */
    public static final int DEFAULT_PARTITION = 0xffff;

    /** Only an active port carries traffic. */
    public enum State {
        DOWN,
        INITIALIZING,
        ARMED,
        ACTIVE
    }

    /** What the cable speaks. */
    public enum LinkLayer {
        INFINIBAND,
        ETHERNET,
        /** A protocol without reliable connections, such as that of Amazon's EFA. */
        OTHER
    }

    public Port {
        gids = List.copyOf(gids);
        partitionKeys = List.copyOf(partitionKeys);
    }
}
