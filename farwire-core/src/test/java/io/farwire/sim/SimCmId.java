package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmEvent.Kind;
import io.farwire.internal.transport.rdma.device.CmId;
import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.DeviceEvent;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.verbs.Errno;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;

/** One end of the connection manager's exchange: request, reply, ready to use, and disconnect. */
final class SimCmId extends Resource implements CmId {
    private static final byte[] NOTHING = {};
    private static final int FIRST_FREE_PORT = 40_000;
    static final int DEFAULT_ACK_TIMEOUT = 18;
    private static final long DISCONNECT_TIMEOUT_NANOS = Duration.ofSeconds(16).toNanos();

    private enum State {
        IDLE,
        LISTENING,
        RESOLVING,
        RESOLVED,
        ROUTED,
        CONNECTING,
        REQUESTED,
        ACCEPTED,
        ESTABLISHED,
        /** We have disconnected, and the peer has not answered. */
        DISCONNECTING,
        /** The peer has disconnected, and we have not answered. */
        ABANDONED,
        ENDED
    }

    private final SimCmChannel channel;
    private State state = State.IDLE;
    private SimDevice card;
    private SimQueuePair pair;
    private SimCmId peer;
    private InetSocketAddress local;
    private InetSocketAddress remote;
    private boolean passive;
    private boolean hasListened;
    private boolean offered;
    private boolean sawEstablished;
    private int ackTimeout = DEFAULT_ACK_TIMEOUT;
    private int initiatorDepth;
    private int responderDepth;
    private int retries;
    private ConnectionState agreed;

    SimCmId(SimCmChannel channel) {
        super("connection id", channel.host, 0, channel);
        this.channel = channel;
        host.ids.add(this);
    }

    /** A call out of turn is a misuse, unless the connection has ended behind the caller's back. */
    private void enter(Call call, State expected) {
        requireOpen();
        sim.agenda.race();
        if (state == State.ENDED) {
            throw new DeviceException(Errno.EINVAL, call + " failed with EINVAL. The connection has ended.");
        }
        require(state == expected, "was called out of turn");
        host.enter(call);
    }

    @Override
    public void listen(InetSocketAddress address, int backlog) {
        hasListened = true;
        enter(Call.LISTEN, State.IDLE);
        bind(address.getAddress(), address.getPort());
        state = State.LISTENING;
    }

    private void bind(InetAddress address, int wantedPort) {
        boolean anywhere = address.isAnyLocalAddress();
        if (address instanceof Inet6Address && !anywhere && host.model().has(Quirk.IPV4_ONLY)) {
            throw new DeviceException(Errno.EAFNOSUPPORT, "The card has no IPv6.");
        }
        if (!anywhere && !(host.isPresent() && host.hasAddress(address))) {
            throw new DeviceException(Errno.ENODEV, "No RDMA device has the address " + address + ".");
        }
        int port = wantedPort == 0 ? FIRST_FREE_PORT : wantedPort;
        for (; isTaken(port); port++) {
            if (wantedPort != 0) {
                throw new DeviceException(Errno.EADDRINUSE, "Port " + port + " is in use.");
            }
        }
        local = new InetSocketAddress(address, port);
        card = anywhere ? null : host.card();
    }

    private boolean isTaken(int port) {
        return host.ids.stream()
                .anyMatch(
                        id -> id.state != State.ENDED && !id.passive && id.local != null && id.local.getPort() == port);
    }

    @Override
    public void resolveAddress(InetSocketAddress source, InetSocketAddress destination, int timeoutMillis) {
        enter(Call.RESOLVE, State.IDLE);
        remote = destination;
        if (source != null && !source.getAddress().isAnyLocalAddress()) {
            bind(source.getAddress(), source.getPort());
        }
        state = State.RESOLVING;
        boolean found = Network.joins(host, remoteHost());
        long delay = found || !host.isPresent()
                ? sim.dice.delay()
                : Duration.ofMillis(timeoutMillis).toNanos();
        sim.agenda.hardware(delay, () -> {
            if (!found || !host.isPresent()) {
                end(Kind.ADDRESS_ERROR, host.isPresent() ? -Errno.ETIMEDOUT.code() : -Errno.ENODEV.code(), NOTHING);
            } else if (state == State.RESOLVING) {
                if (local == null) {
                    bind(host.addressLike(destination.getAddress()), 0);
                }
                advance(State.RESOLVED, Kind.ADDRESS_RESOLVED, NOTHING);
            }
        });
    }

    private SimHost remoteHost() {
        return sim.network.find(other -> other.hasAddress(remote.getAddress()));
    }

    @Override
    public void resolveRoute(int timeoutMillis) {
        enter(Call.RESOLVE, State.RESOLVED);
        state = State.RESOLVING;
        sim.agenda.hardware(sim.dice.delay(), () -> {
            if (!host.isOnline()) {
                end(Kind.ROUTE_ERROR, -Errno.ETIMEDOUT.code(), NOTHING);
            } else if (state == State.RESOLVING) {
                advance(State.ROUTED, Kind.ROUTE_RESOLVED, NOTHING);
            }
        });
    }

    @Override
    public void tune(Optional<Integer> trafficClass, int timeout, int retryCount) {
        requireOpen();
        retries = retryCount;
        ackTimeout = host.isIwarp() ? DEFAULT_ACK_TIMEOUT : timeout;
    }

    @Override
    public RdmaDevice card() {
        require(card != null, "has no card yet");
        return card;
    }

    @Override
    public int port() {
        return SimHost.PORT;
    }

    @Override
    public InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return remote;
    }

    @Override
    public QueuePair newQueuePair(ProtectionDomain domain, CompletionQueue completions, QueuePair.Shape shape) {
        require(pair == null, "already has a queue pair");
        require(((SimProtectionDomain) domain).card.equals(card), "was given a domain of another card");
        pair = ((SimProtectionDomain) domain).newQueuePair(completions, shape, this);
        return pair;
    }

    private void offer(byte[] data, int maxBytes, int initiator, int responder) {
        require(pair != null && !pair.isClosed(), "has no queue pair");
        require(data.length <= maxBytes, "was given too much private data");
        pair.checkLimits(initiator, responder, retries);
        initiatorDepth = initiator;
        responderDepth = responder;
        offered = true;
        sim.said(host, () -> MemorySegment.ofArray(data));
    }

    @Override
    public void connect(byte[] privateData, int initiator, int responder, int retryCount) {
        enter(Call.CONNECT, State.ROUTED);
        retries = retryCount;
        offer(privateData, MAX_CONNECT_BYTES, initiator, responder);
        SimHost target = remoteHost();
        if (host.isIwarp() && listenerAt(target) == null && sim.dice.oneIn(2)) {
            state = State.ENDED;
            throw new DeviceException(Errno.ECONNREFUSED, "Connecting failed with ECONNREFUSED. Nothing listens.");
        }
        state = State.CONNECTING;
        byte[] data = padded(privateData, MAX_CONNECT_BYTES);
        sim.network.send(host, target, () -> probe(listenerAt(target), data), this::unreachable);
    }

    private SimCmId listenerAt(SimHost target) {
        for (SimCmId id : target.ids) {
            if (id.state == State.LISTENING
                    && id.local.getPort() == remote.getPort()
                    && (id.card == null || id.local.equals(remote))) {
                return id;
            }
        }
        return null;
    }

    private void probe(SimCmId listener, byte[] data) {
        if (listener == null) {
            rejected(CmEvent.NO_LISTENER, NOTHING);
        } else if (state == State.CONNECTING) {
            peer = new SimCmId(listener.channel);
            peer.peer = this;
            peer.passive = true;
            peer.state = State.REQUESTED;
            peer.card = listener.host.card();
            peer.local = remote;
            peer.remote = local;
            peer.retries = retries;
            peer.ackTimeout = ackTimeout;
            // The depths are the peer's wishes, seen from here. They can be more than this card has.
            listener.channel.add(
                    new CmEvent(Kind.CONNECT_REQUEST, peer, listener, 0, data, responderDepth, initiatorDepth));
        }
    }

    @Override
    public void accept(byte[] privateData, int initiator, int responder) {
        enter(Call.ACCEPT, State.REQUESTED);
        offer(privateData, MAX_ACCEPT_BYTES, initiator, responder);
        require(initiator <= peer.responderDepth, "accepted with a READ depth above the peer's");
        state = State.ACCEPTED;
        int sequence = sim.dice.below(1 << 24);
        pair.start(circuit(sequence, initiator));
        peer.agreed = peer.circuit(sequence, Math.min(peer.initiatorDepth, responder));
        byte[] data = padded(privateData, MAX_ACCEPT_BYTES);
        sim.network.send(host, peer.host, () -> peer.replied(data), this::unreachable);
    }

    private ConnectionState circuit(int sequence, int initiator) {
        int mtu = Math.min(host.model().mtuBytes, peer.host.model().mtuBytes);
        return new ConnectionState(
                peer.host,
                peer.pair.number(),
                mtu,
                sequence,
                sequence,
                initiator,
                responderDepth,
                ackTimeout,
                retries,
                Port.DEFAULT_PARTITION);
    }

    private void replied(byte[] data) {
        if (state == State.CONNECTING) {
            advance(State.ESTABLISHED, Kind.ESTABLISHED, data);
        }
    }

    /** The library readies the connecting side's queue pair, and confirms, only as it hands out the event. */
    void eventTaken(Kind kind) {
        if (kind == Kind.ESTABLISHED) {
            sawEstablished = true;
            if (!passive) {
                pair.start(agreed);
                sim.network.send(host, peer.host, peer::confirmed, peer::unreachable);
            }
        } else if (kind == Kind.REJECTED && offered) {
            pair.enterError();
        }
    }

    private void confirmed() {
        if (state == State.ACCEPTED) {
            advance(State.ESTABLISHED, Kind.ESTABLISHED, NOTHING);
        }
    }

    void firstData() {
        if (state == State.ACCEPTED && !host.isIwarp()) {
            card.raise(DeviceEvent.Kind.FIRST_DATA, pair.number());
        }
    }

    boolean maySend() {
        return !passive || pair.responder.hasHeard() || (sawEstablished && !host.isIwarp());
    }

    @Override
    public void notifyEstablished() {
        if (pair != null && pair.responder.hasHeard()) {
            confirmed();
        }
    }

    @Override
    public void reject(byte[] privateData) {
        requireOpen();
        require(privateData.length <= MAX_REJECT_BYTES, "was given too much private data");
        if (state != State.ENDED) {
            require(state == State.REQUESTED, "has no request to reject");
            sim.said(host, () -> MemorySegment.ofArray(privateData));
            refuse(padded(privateData, MAX_REJECT_BYTES));
        }
    }

    private void refuse(byte[] data) {
        state = State.ENDED;
        if (peer != null) {
            sim.network.send(host, peer.host, () -> peer.rejected(CmEvent.REJECTED_BY_PEER, data), peer::unreachable);
        }
    }

    private void rejected(int reason, byte[] data) {
        if (isOpening()) {
            end(Kind.REJECTED, host.isIwarp() ? -Errno.ECONNREFUSED.code() : reason, data);
        }
    }

    private void unreachable() {
        if (isOpening()) {
            end(Kind.UNREACHABLE, -Errno.ETIMEDOUT.code(), NOTHING);
        }
    }

    private boolean isOpening() {
        return state == State.CONNECTING || state == State.REQUESTED || state == State.ACCEPTED;
    }

    @Override
    public void disconnect() {
        if (isClosed() || pair == null) {
            return;
        }
        if (host.isIwarp() && pair.state == SimQueuePair.State.READY) {
            pair.requester.deliverWhatHasLeft();
        }
        pair.enterError();
        sayGoodbye();
    }

    /** An iWARP connection is its queue pair's TCP stream, and ends with it. */
    void queuePairFailed() {
        if (host.isIwarp()) {
            sayGoodbye();
        }
    }

    void queuePairClosed() {
        if (offered) {
            hangUp();
            channel.forget(this);
        }
    }

    private void sayGoodbye() {
        if (state == State.ESTABLISHED || state == State.ACCEPTED) {
            state = State.DISCONNECTING;
            sim.network.send(host, peer.host, peer::peerDisconnected, () -> {});
            long wait = host.isIwarp() ? sim.dice.delay() : DISCONNECT_TIMEOUT_NANOS;
            sim.agenda.hardware(wait, this::disconnected);
        } else if (state == State.ABANDONED) {
            state = State.ENDED;
            sim.network.send(host, peer.host, peer::disconnected, () -> {});
        }
    }

    private void peerDisconnected() {
        if (state == State.CONNECTING) {
            end(Kind.CONNECT_ERROR, -Errno.ECONNRESET.code(), NOTHING);
        } else if (state == State.ESTABLISHED || state == State.ACCEPTED) {
            advance(State.ABANDONED, Kind.DISCONNECTED, NOTHING);
            if (host.isIwarp()) {
                pair.enterError();
            }
        } else {
            disconnected();
        }
    }

    private void disconnected() {
        if (state == State.DISCONNECTING) {
            end(Kind.DISCONNECTED, 0, NOTHING);
        }
    }

    /** What the kernel does for an id that is closed, or whose process has died. */
    void hangUp() {
        sayGoodbye();
        if (isOpening()) {
            refuse(NOTHING);
        }
        state = State.ENDED;
    }

    /** A listener that is bound to the card hears nothing more. */
    void addressMoved() {
        if (state == State.LISTENING && card != null) {
            end(Kind.ADDRESS_MOVED, 0, NOTHING);
        }
    }

    void deviceRemoved() {
        if (card != null && state != State.ENDED) {
            hangUp();
            channel.add(new CmEvent(Kind.DEVICE_REMOVED, this, null, 0, NOTHING, 0, 0));
        }
    }

    private void advance(State next, Kind kind, byte[] data) {
        state = next;
        channel.add(new CmEvent(kind, this, null, 0, data, 0, 0));
    }

    private void end(Kind kind, int status, byte[] data) {
        if (state != State.ENDED) {
            state = State.ENDED;
            channel.add(new CmEvent(kind, this, null, status, data, 0, 0));
        }
    }

    private byte[] padded(byte[] data, int fullBytes) {
        return Arrays.copyOf(data, host.isIwarp() ? data.length : fullBytes);
    }

    /** A listener has no part in the card. */
    @Override
    boolean isSlowToClose() {
        return !hasListened;
    }

    @Override
    void destroy() {
        hangUp();
        host.ids.remove(this);
        channel.forget(this);
    }
}
