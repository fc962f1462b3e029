package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.CompletionStatus;
import io.farwire.internal.transport.rdma.device.DeviceEvent;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.MemoryWindow;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.device.QueuePairRoute;
import io.farwire.verbs.Errno;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** What software sees of a queue pair: staging, the checks of a post, slots and states. */
final class SimQueuePair extends Resource implements QueuePair {
    private static final long CONNECTX_ENHANCEMENTS = 0x15b3_0000_0001L;
    private static final int GARBLED_BYTES = 96;
    private static final int MAX_RETRIES = 7;
    private static final int SEQUENCE_BITS = 24;

    enum State {
        NEW,
        READY,
        FAILED,
        /** Destroyed, or its process or device has gone. */
        GONE
    }

    final SimProtectionDomain domain;
    final SimCompletionQueue completions;
    final Requester requester;
    final Responder responder;
    /** Null if it is brought up by hand. */
    final SimCmId id;

    State state = State.NEW;
    ConnectionState circuit;

    private final Shape shape;
    private final int number;
    private final List<Request> stagedSends = new ArrayList<>();
    private final List<Request> stagedReceives = new ArrayList<>();
    private final ArrayDeque<Request> sendSlots = new ArrayDeque<>();
    private final ArrayDeque<Request> receiveSlots = new ArrayDeque<>();

    SimQueuePair(SimProtectionDomain domain, SimCompletionQueue completions, Shape shape, SimCmId id) {
        super(
                "queue pair",
                domain.host,
                domain.host.wholePages(0, domain.host.model().ringBytes(shape)),
                id == null ? new Resource[] {domain, completions} : new Resource[] {domain, completions, id});
        this.domain = domain;
        this.completions = completions;
        this.shape = shape;
        this.id = id;
        number = host.newQueuePairNumber();
        host.queuePairs.put(number, this);
        completions.slots += shape.sendDepth() + shape.receiveDepth();
        requester = new Requester(this);
        responder = new Responder(this);
    }

    @Override
    public int number() {
        return number;
    }

    @Override
    public Shape shape() {
        return shape;
    }

    @Override
    public long enhancements() {
        return host.model().driver.equals("mlx5") ? CONNECTX_ENHANCEMENTS : 0;
    }

    @Override
    public void connect(QueuePairRoute route) {
        requireOpen();
        domain.card.enter(Call.CONNECT_QUEUE_PAIR);
        require(!host.isIwarp(), "is iWARP, and needs the connection manager");
        require(id == null && circuit == null, "cannot be connected by hand now");
        require(route.global() || !host.model().isRoce(), "is on Ethernet, and needs a global route");
        require(!route.global() || host.hasGid(gid -> gid.index() == route.gidIndex()), "has no GID at that index");
        require(!route.global() || route.hopLimit() > 0, "has a hop limit of zero");
        require(route.mtuBytes() <= host.model().mtuBytes, "was given an MTU above its port's");
        require((route.localSequence() | route.remoteSequence()) >>> SEQUENCE_BITS == 0, "has 24-bit sequences");
        checkLimits(route.initiatorDepth(), route.responderDepth(), route.retries());
        if (state != State.NEW) {
            throw new DeviceException(Errno.EINVAL, "The queue pair failed before it was connected.");
        }
        start(ConnectionState.of(host, route));
        if (!host.equals(circuit.host())) {
            host.lastRoute = route;
        }
    }

    void checkLimits(int initiatorDepth, int responderDepth, int retries) {
        CardModel limits = host.model();
        require(
                initiatorDepth <= limits.initiatorDepth && responderDepth <= limits.responderDepth,
                "was given a READ depth beyond the card's");
        require(retries <= MAX_RETRIES, "was given more retries than three bits hold");
    }

    void start(ConnectionState agreed) {
        circuit = agreed;
        if (state == State.NEW) {
            state = State.READY;
        }
    }

    private Request stage(Request.Kind kind, long requestId, int flags, long remoteAddress, int remoteKey) {
        requireOpen();
        require(stagedSends.size() < MAX_STAGED, "had too many sends staged");
        var request = new Request(this, kind, requestId, flags);
        request.remoteAddress = remoteAddress;
        request.remoteKey = remoteKey;
        stagedSends.add(request);
        return request;
    }

    @Override
    public void send(long requestId, int flags) {
        stage(Request.Kind.SEND, requestId, flags, 0, 0);
    }

    @Override
    public void write(long requestId, int flags, long remoteAddress, int remoteKey) {
        stage(Request.Kind.WRITE, requestId, flags, remoteAddress, remoteKey);
    }

    @Override
    public void read(long requestId, int flags, long remoteAddress, int remoteKey) {
        stage(Request.Kind.READ, requestId, flags, remoteAddress, remoteKey);
    }

    @Override
    public void compareAndSwap(long requestId, int flags, long address, int remoteKey, long expected, long value) {
        Request request = stage(Request.Kind.COMPARE_AND_SWAP, requestId, flags, address, remoteKey);
        request.expected = expected;
        request.operand = value;
    }

    @Override
    public void fetchAndAdd(long requestId, int flags, long remoteAddress, int remoteKey, long delta) {
        stage(Request.Kind.FETCH_AND_ADD, requestId, flags, remoteAddress, remoteKey).operand = delta;
    }

    @Override
    public int bind(
            long requestId,
            int flags,
            MemoryWindow window,
            MemoryRegion memory,
            long address,
            long length,
            int rights) {
        var simWindow = (SimMemoryWindow) window;
        simWindow.requireOpen();
        Request request = stage(Request.Kind.BIND, requestId, flags, 0, simWindow.nextKey());
        request.binding = new KeyRights((SimMemoryRegion) memory, address, length, rights, this, simWindow);
        return request.remoteKey;
    }

    @Override
    public void invalidate(long requestId, int flags, int remoteKey) {
        stage(Request.Kind.INVALIDATE, requestId, flags, 0, remoteKey);
    }

    private Request lastStaged() {
        require(!stagedSends.isEmpty(), "has no request staged");
        return stagedSends.getLast();
    }

    @Override
    public void gather(long address, int length, int localKey) {
        require(length > 0, "was given an empty piece, which some cards take for 2 GiB");
        require(lastStaged().pieceCount() < shape.gather(), "was given too long a gather list");
        lastStaged().gather(address, length, localKey);
    }

    @Override
    public void signalLast() {
        lastStaged().flags |= SIGNALLED;
    }

    @Override
    public int staged() {
        return stagedSends.size();
    }

    @Override
    public void post() {
        postList(stagedSends, Call.POST);
    }

    @Override
    public void receive(long requestId, long address, int length, int localKey) {
        requireOpen();
        require(stagedReceives.size() < MAX_STAGED, "had too many receives staged");
        var request = new Request(this, Request.Kind.RECEIVE, requestId, SIGNALLED);
        request.gather(address, length, localKey);
        stagedReceives.add(request);
    }

    @Override
    public void postReceives() {
        postList(stagedReceives, Call.POST_RECEIVES);
    }

    private void postList(List<Request> staged, Call call) {
        requireOpen();
        if (staged.isEmpty()) {
            return;
        }
        try {
            sim.agenda.race();
            expect(completions.slots <= completions.capacity(), "is on a completion queue too small for a flush");
            if (state == State.FAILED && host.model().has(Quirk.REFUSES_LATE_POSTS)) {
                throw new DeviceException(Errno.EINVAL, "The post failed, as the queue pair has.");
            }
            sim.charge(LinkTiming.DOORBELL_NANOS);
            long postedAt = sim.charge(staged.size() * LinkTiming.REQUEST_NANOS);
            staged.forEach(request -> request.postedAt = postedAt);
            boolean refused = host.isFailing(call);
            int accepted = refused ? sim.dice.below(staged.size()) : staged.size();
            for (int i = 0; i < accepted; i++) {
                if (call == Call.POST) {
                    postSend(staged.get(i));
                } else {
                    postReceive(staged.get(i));
                }
            }
            if (refused) {
                throw SimHost.injected(call);
            }
            if (call == Call.POST && isDeaf() && sim.dice.oneIn(2)) {
                throw new DeviceException(Errno.EIO, "The post failed, as the queue pair is no longer connected.");
            }
        } finally {
            staged.clear();
        }
    }

    /** Whether a new request would never complete. */
    private boolean isDeaf() {
        return state == State.GONE || (state == State.FAILED && host.model().has(Quirk.LOSES_LATE_POSTS));
    }

    private boolean isLoopback() {
        return circuit != null && host.equals(circuit.host()) && circuit.queuePair() == number;
    }

    private void postSend(Request request) {
        require(state != State.NEW, "was asked to send before it was connected");
        require(state != State.READY || id == null || id.maySend(), "sent before the connecting side was heard");
        takeSlot(sendSlots, shape.sendDepth(), request, "send");
        SendRules.check(request);
        if (request.has(INLINE)) {
            request.snapshot();
            if (host.model().has(Quirk.GARBLES_INLINE)
                    && request.length > 0
                    && request.length <= GARBLED_BYTES
                    && sim.dice.oneIn(8)) {
                request.garble();
            }
        }
        if (request.kind == Request.Kind.SEND && !isLoopback()) {
            sim.said(host, request::payload);
        }
        if (!isDeaf()) {
            requester.add(request);
        }
    }

    private void postReceive(Request request) {
        takeSlot(receiveSlots, shape.receiveDepth(), request, "receive");
        if (!expect(request.hold(AccessFlags.LOCAL_WRITE), "was given a receive that its local key does not allow")) {
            request.status = CompletionStatus.LOCAL_PROTECTION;
        }
        if (!isDeaf()) {
            responder.add(request);
        }
    }

    private void takeSlot(ArrayDeque<Request> slots, int depth, Request request, String queue) {
        if (slots.size() == depth) {
            throw sim.audit.misuse(Errno.ENOMEM, this + " overflowed its " + queue + " queue");
        }
        slots.add(request);
    }

    void complete(Request request, int status) {
        request.status = status;
        if (status != CompletionStatus.SUCCESS || request.has(SIGNALLED)) {
            completions.add(request);
        }
    }

    void freeSlotsThrough(Request polled) {
        ArrayDeque<Request> slots = polled.kind == Request.Kind.RECEIVE ? receiveSlots : sendSlots;
        for (Request request = slots.poll(); request != null; request = request.equals(polled) ? null : slots.poll()) {
            request.release();
        }
    }

    @Override
    public void fail() {
        if (enterError() && id != null) {
            id.queuePairFailed();
        }
    }

    /** Returns whether it was working until now. */
    boolean enterError() {
        if (state == State.FAILED || state == State.GONE) {
            return false;
        }
        state = State.FAILED;
        requester.flush();
        responder.flush();
        return true;
    }

    /** Fails for a reason that no completion of its own tells. */
    void breakDown() {
        if (state == State.NEW || state == State.READY) {
            domain.card.raise(DeviceEvent.Kind.QUEUE_PAIR_FAILED, number);
            fail();
        }
    }

    void vanish() {
        state = State.GONE;
    }

    @Override
    void destroy() {
        requester.leaveInSwitch();
        vanish();
        if (id != null) {
            id.queuePairClosed();
        }
        sendSlots.forEach(Request::release);
        receiveSlots.forEach(Request::release);
        sendSlots.clear();
        receiveSlots.clear();
        if (sim.dice.oneIn(2)) {
            completions.discard(this);
        }
        completions.slots -= shape.sendDepth() + shape.receiveDepth();
        domain.card.forgetQueuePair(number);
        host.queuePairs.remove(number);
    }
}
