package io.farwire.internal.transport.rdma.route;

import io.farwire.internal.runtime.config.parse.IpNetwork;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import java.net.InetAddress;
import java.nio.ByteBuffer;

/**
 * One way to reach one end, as the other end is told of it.
 *
 * @param gid on RoCE and iWARP, an IP address
 * @param lid zero off InfiniBand
 * @param partitionKey the P_Key, with its bit for full membership
 * @param network the IP address, and the addresses that it is taken to reach. On InfiniBand that is an IPoIB address,
 *     or with none the GID alone
 * @param carriesTcp whether the connection's TCP socket has that IP address
 */
public record RdmaAddress(
        Kind kind,
        InetAddress gid,
        int lid,
        int partitionKey,
        int mtuBytes,
        boolean grhRequired,
        IpNetwork network,
        boolean carriesTcp,
        Placement placement) {
    /**
     * Where an address's port is.
     *
     * @param port a number that tells it from its host's other ports
     * @param members the links of its bond, or one
     * @param isFar whether it is known to be on another NUMA node than the connection's loop
     */
    public record Placement(int port, int members, boolean isFar) {}

    /** Kind, flags, LID, P_Key, MTU, prefix length, GID, IP address, port and members. */
    static final int BYTES = 1 + 1 + 2 + 2 + 2 + 1 + 2 * Gid.BYTES + 4 + 1;

    static final int MOST_MEMBERS = 8;

    private static final int GRH_REQUIRED = 1;
    private static final int CARRIES_TCP = 2;
    private static final int FAR = 4;
    private static final int FIRST_MULTICAST_LID = 0xc000;

    /** What an address speaks, best first. The order is part of the wire format. */
    public enum Kind {
        INFINIBAND("InfiniBand"),
        ROCE_V2("RoCE v2"),
        IWARP("iWARP"),
        /** The library is too old to tell the version. */
        ROCE("RoCE"),
        ROCE_V1("RoCE v1");

        private final String label;

        Kind(String label) {
            this.label = label;
        }

        boolean talksTo(Kind other) {
            return this == other || (isRoce() && other.isRoce() && (this == ROCE || other == ROCE));
        }

        boolean crossesRouters() {
            return this != INFINIBAND && this != ROCE_V1;
        }

        private boolean isRoce() {
            return this != INFINIBAND && this != IWARP;
        }

        @Override
        public String toString() {
            return label;
        }
    }

    /** Whether this is a RoCE address that reaches no further than its cable's switches. */
    boolean isLinkLocal() {
        return kind != Kind.INFINIBAND && gid.isLinkLocalAddress();
    }

    RdmaAddress withMtu(int bytes) {
        return new RdmaAddress(kind, gid, lid, partitionKey, bytes, grhRequired, network, carriesTcp, placement);
    }

    /** Whether the two could talk, were they on one fabric. */
    boolean isCompatibleWith(RdmaAddress other) {
        return kind.talksTo(other.kind)
                && gid.getClass() == other.gid.getClass()
                && (kind != Kind.INFINIBAND
                        || (subnetPrefix(gid) == subnetPrefix(other.gid) && sharesPartitionWith(other)));
    }

    boolean sharesPartitionWith(RdmaAddress other) {
        return partition(partitionKey) == partition(other.partitionKey) && (isFullMember() || other.isFullMember());
    }

    boolean isFullMember() {
        return (partitionKey & Port.FULL_MEMBER) != 0;
    }

    /** What a P_Key names, whatever the membership. Zero is none. */
    static int partition(int key) {
        return key & ~Port.FULL_MEMBER;
    }

    boolean sharesNetworkWith(RdmaAddress other) {
        return network.contains(other.network.address()) || other.network.contains(network.address());
    }

    static long guid(InetAddress gid) {
        return ByteBuffer.wrap(Gid.bytesOf(gid)).getLong(Long.BYTES);
    }

    private static long subnetPrefix(InetAddress gid) {
        return ByteBuffer.wrap(Gid.bytesOf(gid)).getLong(0);
    }

    @SuppressWarnings("EnumOrdinal") // The order of Kind is part of the wire format.
    void write(ByteBuffer out) {
        out.put((byte) kind.ordinal())
                .put((byte) ((grhRequired ? GRH_REQUIRED : 0)
                        | (carriesTcp ? CARRIES_TCP : 0)
                        | (placement.isFar ? FAR : 0)))
                .putShort((short) lid)
                .putShort((short) partitionKey)
                .putShort((short) mtuBytes)
                .put((byte) network.prefixLength())
                .put(Gid.bytesOf(gid))
                .put(Gid.bytesOf(network.address()))
                .putInt(placement.port)
                .put((byte) placement.members);
    }

    /** Reads untrusted bytes. */
    @SuppressWarnings("EnumOrdinal") // As above.
    static RdmaAddress read(ByteBuffer in) {
        int kindCode = Byte.toUnsignedInt(in.get());
        int flags = in.get();
        int lid = Short.toUnsignedInt(in.getShort());
        int partitionKey = Short.toUnsignedInt(in.getShort());
        int mtu = Short.toUnsignedInt(in.getShort());
        int prefixLength = Byte.toUnsignedInt(in.get());
        InetAddress gid = readAddress(in);
        InetAddress ip = readAddress(in);
        Placement placement = new Placement(in.getInt(), Math.clamp(in.get(), 1, MOST_MEMBERS), (flags & FAR) != 0);
        Protocol.check(kindCode < Kind.values().length, "an RDMA address with kind " + kindCode);
        Kind kind = Kind.values()[kindCode];
        Protocol.check(Integer.bitCount(mtu) == 1 && mtu >= 256 && mtu <= 4096, "an RDMA address with MTU " + mtu);
        Protocol.check(
                prefixLength <= IpNetwork.of(ip).prefixLength(), "an RDMA address with prefix length " + prefixLength);
        Protocol.check(
                !gid.isMulticastAddress() && !gid.isAnyLocalAddress(),
                "an RDMA address with GID " + gid.getHostAddress());
        if (kind == Kind.INFINIBAND) {
            Protocol.check(lid != 0 && lid < FIRST_MULTICAST_LID, "an RDMA address with LID " + lid);
        } else {
            Protocol.check(ip.equals(gid), "an RDMA address with a GID other than its IP address");
        }
        IpNetwork network = new IpNetwork(ip, prefixLength);
        return new RdmaAddress(
                kind,
                gid,
                lid,
                partitionKey,
                mtu,
                (flags & GRH_REQUIRED) != 0,
                network,
                (flags & CARRIES_TCP) != 0,
                placement);
    }

    private static InetAddress readAddress(ByteBuffer in) {
        byte[] bytes = new byte[Gid.BYTES];
        in.get(bytes);
        return Gid.addressOf(bytes);
    }

    @Override
    public String toString() {
        if (kind != Kind.INFINIBAND) {
            return kind + " " + network;
        }
        return kind + " LID " + lid + " in subnet " + "%016x".formatted(subnetPrefix(gid))
                + (partitionKey == Port.DEFAULT_PARTITION ? "" : ", partition 0x%04x".formatted(partitionKey))
                + (network.address().equals(gid) ? "" : " with " + network);
    }
}
