package io.farwire.sim;

import io.farwire.internal.runtime.config.parse.IpNetwork;
import io.farwire.internal.transport.rdma.device.CmChannel;
import io.farwire.internal.transport.rdma.device.DeviceEvent;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Fabric.IpAddress;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.QueuePairRoute;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.verbs.Errno;
import java.lang.foreign.MemorySegment;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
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

    private static final int FIRST_QUEUE_PAIR = 17;

    final Simulation sim;
    final int number;
    final String device;
    final Map<Integer, SimQueuePair> queuePairs = new TreeMap<>();
    final List<SimCmId> ids = new ArrayList<>();
    long requestsSent;
    long receiverNotReady;
    List<Integer> partitionKeys = List.of(Port.DEFAULT_PARTITION);
    boolean pinsForWriting;

    /** The route of the queue pair that was last connected by hand to another card. */
    QueuePairRoute lastRoute;

    private final Profile profile;
    private final InetAddress ipv4;
    private final InetAddress ipv6;
    private final List<Gid> gids;
    private final List<SimDevice> cards = new ArrayList<>();
    private final int[] callsUntilFailure = new int[Call.values().length];
    private final Map<Call, Long> calls = new EnumMap<>(Call.class);
    private final Set<Call> failedCalls = EnumSet.noneOf(Call.class);
    private final boolean reusesNumbers;
    private CardModel model;
    private int pageBytes = 4096;
    private Priority defaultPriority = Priority.NONE;
    private double sendingUntil;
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
        model = profile.model();
        // A large cluster goes on in routed subnets of the range for benchmarks.
        ipv4 = Gid.addressOf(
                number < 255
                        ? new byte[] {(byte) 192, 0, 2, (byte) number}
                        : new byte[] {(byte) 198, 18, (byte) (number / 254), (byte) (1 + number % 254)});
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
        return switch (model.protocol) {
            case INFINIBAND -> List.of(new Gid(0, Gid.Type.INFINIBAND, linkLocal, "ib0"));
            case IWARP ->
                List.of(new Gid(0, Gid.Type.INFINIBAND, ipv4, "eth0"), new Gid(0, Gid.Type.INFINIBAND, ipv6, "eth0"));
            case ROCE ->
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

    /** Departs from the profile. Call it before the card is opened, as for the other settings of the machine. */
    public void setModel(CardModel other) {
        model = other;
    }

    public CardModel model() {
        return model;
    }

    public void setPageBytes(int bytes) {
        pageBytes = bytes;
    }

    /** Has the kernel pin all memory for writing, as Linux does up to 6.1 ({@code ib_umem_get}). */
    public void pinForWriting() {
        pinsForWriting = true;
    }

    public void setPartitionKeys(Integer... keys) {
        partitionKeys = List.of(keys);
    }

    public void setDefaultPriority(Priority priority) {
        defaultPriority = priority;
    }

    public QueuePairRoute lastRoute() {
        return lastRoute;
    }

    /** How often a call has been made. */
    public long calls(Call call) {
        return calls.getOrDefault(call, 0L);
    }

    /** The rights of each region that is registered. */
    public List<Integer> regionRights() {
        return sim.audit.open.stream()
                .filter(resource -> resource instanceof SimMemoryRegion && equals(resource.host))
                .map(region -> ((SimMemoryRegion) region).rights)
                .toList();
    }

    /** Whether some peer has a key that reaches any of these bytes. */
    public boolean isOpenToPeers(MemorySegment memory) {
        return sim.audit.open.stream()
                .filter(resource -> resource instanceof SimProtectionDomain && equals(resource.host))
                .flatMap(domain -> ((SimProtectionDomain) domain).openings.values().stream())
                .anyMatch(key -> key.reaches(memory));
    }

    /** What a listener sees when its bond fails over to another card. */
    public void moveAddress() {
        List.copyOf(ids).forEach(SimCmId::addressMoved);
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
        sim.slowCall("a survey of ports");
        boolean infiniBand = model.protocol == CardModel.Protocol.INFINIBAND;
        return List.of(new Port(
                device,
                PORT,
                portUp ? Port.State.ACTIVE : Port.State.DOWN,
                infiniBand ? Port.LinkLayer.INFINIBAND : Port.LinkLayer.ETHERNET,
                isIwarp(),
                infiniBand ? number : 0,
                model.mtuBytes,
                model.has(Quirk.STATES_NO_LARGEST_MESSAGE) ? 0 : model.messageBytes,
                model.isRoce(),
                gids,
                partitionKeys));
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
    public List<IpAddress> addresses(List<Port> ports) {
        return model.protocol == CardModel.Protocol.INFINIBAND
                ? List.of()
                : gids.stream()
                        .map(Gid::address)
                        .distinct()
                        .map(address -> new IpAddress(
                                "eth0",
                                new IpNetwork(address, address instanceof Inet4Address ? 24 : 64),
                                Optional.empty()))
                        .toList();
    }

    @Override
    public int pageBytes() {
        return pageBytes;
    }

    @Override
    public Priority defaultPriority(Port port, Gid gid) {
        sim.slowCall("a query of the default priority");
        return defaultPriority;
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
            card = new SimDevice(this);
            cards.add(card);
        }
        return card;
    }

    boolean isIwarp() {
        return model.isIwarp();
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

    /** Puts a request on the cable where speed is modelled, and returns when it will have reached the peer. */
    long transmit(long bytes, int mtuBytes) {
        if (sim.timing == null) {
            return 0;
        }
        sendingUntil = Math.max(sendingUntil, (double) sim.nanoTime()) + sim.timing.nanosFor(bytes, mtuBytes);
        return (long) sendingUntil + sim.timing.oneWayNanos();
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
        calls.merge(call, 1L, Long::sum);
        if (call.isSlow()) {
            sim.slowCall(call);
        }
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

    long wholePages(long address, long bytes) {
        return Math.ceilDiv(address % pageBytes + bytes, pageBytes) * pageBytes;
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
