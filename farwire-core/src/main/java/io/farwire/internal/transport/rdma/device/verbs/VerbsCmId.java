package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.verbs.CmId;
import io.farwire.verbs.CmParameters;
import io.farwire.verbs.Errno;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An id of the connection manager. Its queue pair is on the fabric's own card, not on the library's shared one. */
final class VerbsCmId implements io.farwire.internal.transport.rdma.device.CmId {
    /** Credits make sure of a receive, so a SEND that finds none is a bug, and should fail loudly. */
    private static final int NO_RNR_RETRIES = 0;

    /** 268 ms. On RoCE the kernel takes the id's timeout for the path's round trip, and its handshake would slow down. */
    private static final int LONGEST_PATH_TIMEOUT = 16;

    private final VerbsCmChannel channel;
    private final CmId id;
    private volatile @Nullable VerbsDevice card;
    private volatile @Nullable VerbsQueuePair pair;
    private volatile boolean offered;

    VerbsCmId(VerbsCmChannel channel, CmId id) {
        this.channel = channel;
        this.id = id;
    }

    @Override
    public void listen(InetSocketAddress address, int backlog) {
        VerbsFailures.run(() -> {
            id.bind(address);
            id.listen(backlog);
        });
    }

    @Override
    public void resolveAddress(@Nullable InetSocketAddress source, InetSocketAddress destination, int timeoutMillis) {
        VerbsFailures.run(() -> id.resolveAddress(source, destination, Duration.ofMillis(timeoutMillis)));
    }

    @Override
    public void resolveRoute(int timeoutMillis) {
        VerbsFailures.run(() -> id.resolveRoute(Duration.ofMillis(timeoutMillis)));
    }

    @Override
    public void tune(Optional<Integer> trafficClass, int ackTimeout, int retries) {
        trafficClass.ifPresent(value -> VerbsFailures.attempt(() -> id.setTypeOfService(value)));
        VerbsFailures.attempt(() -> id.setAckTimeout(Math.min(ackTimeout, LONGEST_PATH_TIMEOUT)));
        VerbsFailures.run(() -> id.setRetransmission(ackTimeout, retries));
    }

    @Override
    public RdmaDevice card() {
        VerbsDevice known = card;
        if (known == null) {
            known = channel.fabric.card(VerbsFailures.get(id::deviceName));
            card = known;
        }
        return known;
    }

    void deviceRemoved() {
        Optional.ofNullable(card).ifPresent(VerbsDevice::markRemoved);
    }

    @Override
    public int port() {
        return VerbsFailures.get(id::devicePort);
    }

    @Override
    public InetSocketAddress localAddress() {
        return VerbsFailures.get(id::localAddress);
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return VerbsFailures.get(id::remoteAddress);
    }

    @Override
    public QueuePair newQueuePair(ProtectionDomain domain, CompletionQueue completions, QueuePair.Shape shape) {
        VerbsQueuePair made = ((VerbsProtectionDomain) domain).newQueuePair(port(), completions, shape);
        pair = made;
        return made;
    }

    @Override
    public void connect(byte[] privateData, int initiatorDepth, int responderDepth, int retries) {
        VerbsFailures.run(() -> id.connect(
                queuePair().pair,
                new CmParameters(initiatorDepth, responderDepth, retries, NO_RNR_RETRIES),
                privateData));
        offered = true;
    }

    @Override
    public void accept(byte[] privateData, int initiatorDepth, int responderDepth) {
        VerbsFailures.run(() -> id.accept(
                queuePair().pair, new CmParameters(initiatorDepth, responderDepth, 0, NO_RNR_RETRIES), privateData));
        offered = true;
    }

    private VerbsQueuePair queuePair() {
        VerbsQueuePair made = pair;
        if (made == null) {
            throw new DeviceException(Errno.EINVAL, "The id has no queue pair yet.");
        }
        return made;
    }

    @Override
    public void reject(byte[] privateData) {
        VerbsFailures.run(() -> id.reject(privateData));
    }

    @Override
    public void notifyEstablished() {
        VerbsFailures.attempt(id::notifyEstablished);
    }

    @Override
    public void disconnect() {
        VerbsFailures.attempt(id::disconnect);
        if (pair != null && !offered) {
            queuePair().fail(); // The binding flushes only a queue pair that has been offered to a peer.
        }
    }

    @Override
    public void close() {
        channel.ids.remove(id);
        VerbsFailures.close(id);
    }
}
