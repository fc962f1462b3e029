package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.Capabilities;
import io.farwire.internal.transport.rdma.device.CmChannel;
import io.farwire.internal.transport.rdma.device.DeviceEvent;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.verbs.Errno;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/** A card of one port, and the faults that can befall it. It is a whole machine unless it is part of a {@link SimMachine}.
 * Closing it closes only its open cards. */
@SuppressWarnings("EnumOrdinal") // It only indexes a table.
public final class SimHost implements Fabric {
    public static final String DEVICE = "sim0";
    public static final int PORT = 1;

    private static final long PAGE_BYTES = 4096;
    private static final int FIRST_QUEUE_PAIR = 17;

    final Simulation sim;
    final int number;
    final String device;
    final Map<Integer, SimQueuePair> queuePairs = new TreeMap<>();
    final List<SimCmId> ids = new ArrayList<>();
    long requestsSent;
    long receiverNotReady;

    private final Profile profile;
    private final InetAddress ipv4;
    private final InetAddress ipv6;
    private final List<Gid> gids;
    private final List<SimDevice> cards = new ArrayList<>();
    private final int[] callsUntilFailure = new int[Call.values().length];
    private final Set<Call> failedCalls = EnumSet.noneOf(Call.class);
    private final boolean reusesNumbers;
    private Capabilities capabilities;
    private SimDevice card;
    private long lockedBytes;
    private long lockedMemoryLimit = UNLIMITED;
    private int nextQueuePair = FIRST_QUEUE_PAIR;
    private int nextKeyIndex;
    private boolean present = true;
    private boolean portUp = true;
    private boolean linkUp = true;
    private boolean sends = true;
    private int pathMtu = Integer.MAX_VALUE;
    private long bytesPerSecond;
    private long busyUntil;

    SimHost(Simulation sim, Profile profile, int number, String device) {
        this.device = device;
        this.sim = sim;
        this.profile = profile;
        this.number = number;
        capabilities = profile.capabilities();
        ipv4 = Gid.addressOf(new byte[] {(byte) 192, 0, 2, (byte) number});
        ipv6 = ipv6(0x2001_0db8_0000_0000L);
        gids = gidTable(ipv6(0xfe80_0000_0000_0000L));
        reusesNumbers = sim.dice.oneIn(2);
        nextKeyIndex = 1 + sim.dice.below(0xf0_0000);
    }

    private InetAddress ipv6(long prefix) {
        return Gid.addressOf(
                ByteBuffer.allocate(Gid.BYTES).putLong(prefix).putLong(number).array());
    }

    private List<Gid> gidTable(InetAddress linkLocal) {
        return switch (profile) {
            case INFINIBAND -> List.of(new Gid(0, Gid.Type.INFINIBAND, linkLocal, "ib0"));
            case IWARP ->
                List.of(new Gid(0, Gid.Type.INFINIBAND, ipv4, "eth0"), new Gid(0, Gid.Type.INFINIBAND, ipv6, "eth0"));
            case CONNECTX, TINY, SOFT_ROCE ->
                List.of(
                        new Gid(0, Gid.Type.ROCE_V1, linkLocal, "eth0"),
                        new Gid(1, Gid.Type.ROCE_V2, linkLocal, "eth0"),
                        new Gid(2, Gid.Type.ROCE_V1, ipv4, "eth0"),
                        new Gid(3, Gid.Type.ROCE_V2, ipv4, "eth0"),
                        new Gid(7, Gid.Type.ROCE_V2, ipv6, "eth0"));
        };
    }

    public Profile profile() {
        return profile;
    }

    /** Its IPv4 address. */
    public InetAddress address() {
        return ipv4;
    }

    public InetAddress ipv6Address() {
        return ipv6;
    }

    /** What is charged to the locked-memory limit: registrations and queues, in whole pages. */
    public long lockedBytes() {
        return lockedBytes;
    }

    /** Going past it fails the call, and counts as a misuse. */
    public void setLockedMemoryLimit(long bytes) {
        lockedMemoryLimit = bytes;
    }

    /** Departs from the profile, for cards that are opened later. */
    public void setCapabilities(Capabilities capabilities) {
        this.capabilities = capabilities;
    }

    /** Makes the n-th call of this kind from now fail, counting from one. Zero withdraws the fault. */
    public void failCall(Call call, int nth) {
        callsUntilFailure[call.ordinal()] = nth;
    }

    /** The kinds of call that {@link #failCall} has really made fail. */
    public Set<Call> failedCalls() {
        return Set.copyOf(failedCalls);
    }

    /** Drops every packet to and from this host, with no event. For ever, it is a loss of power. */
    public void cutLink() {
        linkUp = false;
    }

    /** Drops every packet from this card, while it still receives. */
    public void cutOutbound() {
        sends = false;
    }

    /** Has a switch drop this card's packets that are longer. */
    public void limitPathMtu(int bytes) {
        pathMtu = bytes;
    }

    /** Limits the payload that this card's cable carries, both ways together. */
    public void shape(long rate) {
        bytesPerSecond = rate;
    }

    /** Pulls the cable, which the card reports. */
    public void takePortDown() {
        portUp = false;
        cards.forEach(each -> each.raise(DeviceEvent.Kind.PORT_DOWN, PORT));
    }

    /** Fails one of the queue pairs, if there are any, as an error inside the card would. */
    public void breakQueuePair() {
        if (!queuePairs.isEmpty()) {
            List.copyOf(queuePairs.values())
                    .get(sim.dice.below(queuePairs.size()))
                    .breakDown();
        }
    }

    /**
     * What peers see when this host's process is killed: its queue pairs vanish, and the kernel disconnects its ids.
     * The code on this side is told nothing, and can still be closed. New connections work, as after a restart.
     */
    public void kill() {
        List.copyOf(queuePairs.values()).forEach(SimQueuePair::vanish);
        List.copyOf(ids).forEach(SimCmId::hangUp);
    }

    /** Unplugs the card. Nothing more completes, not even as flushed. */
    public void removeDevice() {
        present = false;
        cards.forEach(SimDevice::remove);
        List.copyOf(ids).forEach(SimCmId::deviceRemoved);
        List.copyOf(queuePairs.values()).forEach(SimQueuePair::vanish);
        card = null;
    }

    /** Ends every fault: the link, the port and the device are back, and no call will fail. */
    public void heal() {
        if (!portUp) {
            cards.forEach(each -> each.raise(DeviceEvent.Kind.PORT_UP, PORT));
        }
        present = true;
        portUp = true;
        linkUp = true;
        sends = true;
        Arrays.fill(callsUntilFailure, 0);
    }

    @Override
    public Optional<String> whyUnavailable() {
        return present ? Optional.empty() : Optional.of("there is no RDMA device");
    }

    @Override
    public List<Port> ports() {
        sim.called(this);
        if (!present) {
            return List.of();
        }
        boolean infiniBand = profile == Profile.INFINIBAND;
        return List.of(new Port(
                device,
                PORT,
                portUp ? Port.State.ACTIVE : Port.State.DOWN,
                infiniBand ? Port.LinkLayer.INFINIBAND : Port.LinkLayer.ETHERNET,
                isIwarp(),
                infiniBand ? number : 0,
                profile.mtuBytes(),
                profile.maxMessageBytes(),
                profile.isRoce(),
                gids));
    }

    @Override
    public RdmaDevice open(String name) {
        if (!present || !name.equals(device)) {
            throw new DeviceException(Errno.ENODEV, "There is no RDMA device " + name + ".");
        }
        if (card == null) {
            enter(Call.OPEN);
        }
        return card();
    }

    @Override
    public CmChannel openChannel() {
        enter(Call.OPEN_CHANNEL);
        return new SimCmChannel(this);
    }

    @Override
    public long lockedMemoryLimit() {
        return lockedMemoryLimit;
    }

    @Override
    public Map<String, Long> counters(String name, int port) {
        return present ? Map.of("sent_pkts", requestsSent, "rcvd_rnr_err", receiverNotReady) : Map.of();
    }

    @Override
    public void close() {
        cards.forEach(SimDevice::close);
        cards.clear();
        card = null;
    }

    @Override
    public String toString() {
        return "host " + number;
    }

    SimDevice card() {
        if (card == null) {
            card = new SimDevice(this, capabilities);
            cards.add(card);
        }
        return card;
    }

    boolean isIwarp() {
        return profile == Profile.IWARP;
    }

    boolean isPresent() {
        return present;
    }

    boolean isOnline() {
        return present && portUp && linkUp;
    }

    boolean sends() {
        return sends;
    }

    boolean passes(long packetBytes) {
        return packetBytes <= pathMtu;
    }

    /** Returns when the cable will have carried so many more bytes. */
    long carry(long bytes) {
        busyUntil = Math.max(busyUntil, sim.nanoTime())
                + (bytesPerSecond == 0 ? 0 : bytes * 1_000_000_000 / bytesPerSecond);
        return busyUntil;
    }

    boolean hasAddress(InetAddress address) {
        return ipv4.equals(address) || ipv6.equals(address);
    }

    InetAddress addressLike(InetAddress other) {
        return other instanceof Inet4Address ? ipv4 : ipv6;
    }

    boolean hasGid(Predicate<Gid> wanted) {
        return gids.stream().anyMatch(wanted);
    }

    /** Throws if this is the call that was to fail. */
    void enter(Call call) {
        if (isFailing(call)) {
            throw injected(call);
        }
    }

    boolean isFailing(Call call) {
        sim.called(this);
        boolean failing = callsUntilFailure[call.ordinal()] > 0 && --callsUntilFailure[call.ordinal()] == 0;
        if (failing) {
            failedCalls.add(call);
        }
        return failing;
    }

    static DeviceException injected(Call call) {
        return new DeviceException(Errno.ENOMEM, call + " failed with ENOMEM, by an injected fault.");
    }

    void lock(long bytes) {
        if (bytes > 0 && bytes > lockedMemoryLimit - lockedBytes) {
            throw sim.audit.misuse(
                    lockedMemoryLimit == 0 ? Errno.EPERM : Errno.ENOMEM,
                    "%s went past its locked-memory limit of %d bytes; raise it with 'ulimit -l'"
                            .formatted(this, lockedMemoryLimit));
        }
        lockedBytes += bytes;
    }

    static long wholePages(long address, long bytes) {
        return Math.ceilDiv(address % PAGE_BYTES + bytes, PAGE_BYTES) * PAGE_BYTES;
    }

    int newKeyIndex() {
        return nextKeyIndex++;
    }

    int newQueuePairNumber() {
        int free = reusesNumbers ? FIRST_QUEUE_PAIR : nextQueuePair++;
        while (queuePairs.containsKey(free)) {
            free++;
        }
        return free;
    }
}
