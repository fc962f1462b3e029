package io.farwire.internal.card.verbs;

import io.farwire.internal.card.Card;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.CmId;
import io.farwire.internal.card.CompletionQueue;
import io.farwire.internal.card.Domain;
import io.farwire.internal.card.QueuePair;
import io.farwire.verbs.CmParameters;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** An id of the connection manager. Its queue pair is on the fabric's own card, not on the library's shared one. */
final class VerbsCmId implements CmId {
    /** Credits make sure of a receive, so a SEND that finds none is a bug, and should fail loudly. */
    private static final int NO_RNR_RETRIES = 0;

    /** 268 ms. On RoCE the kernel takes the id's timeout for the path's round trip, and its handshake would slow down. */
    private static final int LONGEST_PATH_TIMEOUT = 16;

    private final VerbsCmChannel channel;
    private final io.farwire.verbs.CmId id;
    private @Nullable VerbsCard card;
    private @Nullable VerbsQueuePair pair;
    private volatile boolean offered;

    VerbsCmId(VerbsCmChannel channel, io.farwire.verbs.CmId id) {
        this.channel = channel;
        this.id = id;
    }

    @Override
    public void listen(InetSocketAddress address, int backlog) {
        Failures.run(() -> {
            id.bind(address);
            id.listen(backlog);
        });
    }

    @Override
    public void resolveAddress(@Nullable InetSocketAddress source, InetSocketAddress destination, int timeoutMillis) {
        Failures.run(() -> id.resolveAddress(source, destination, Duration.ofMillis(timeoutMillis)));
    }

    @Override
    public void resolveRoute(int timeoutMillis) {
        Failures.run(() -> id.resolveRoute(Duration.ofMillis(timeoutMillis)));
    }

    @Override
    public void tune(int trafficClass, int ackTimeout, int retries) {
        if (trafficClass != 0) { // Otherwise the port's default stands, which an administrator may have set.
            Failures.attempt(() -> id.setTypeOfService(trafficClass));
        }
        Failures.attempt(() -> id.setAckTimeout(Math.min(ackTimeout, LONGEST_PATH_TIMEOUT)));
        Failures.run(() -> id.setRetransmission(ackTimeout, retries));
    }

    @Override
    public Card card() {
        if (card == null) {
            card = channel.fabric.card(Failures.get(id::deviceName));
        }
        return card;
    }

    void deviceRemoved() {
        if (card != null) {
            card.markRemoved();
        }
    }

    @Override
    public int port() {
        return Failures.get(id::devicePort);
    }

    @Override
    public InetSocketAddress localAddress() {
        return Failures.get(id::localAddress);
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return Failures.get(id::remoteAddress);
    }

    @Override
    public QueuePair newQueuePair(Domain domain, CompletionQueue completions, QueuePair.Shape shape) {
        pair = ((VerbsDomain) domain).newQueuePair(port(), completions, shape);
        return pair;
    }

    @Override
    public void connect(byte[] privateData, int initiatorDepth, int responderDepth, int retries) {
        Failures.run(() -> id.connect(
                queuePair().pair,
                new CmParameters(initiatorDepth, responderDepth, retries, NO_RNR_RETRIES),
                privateData));
        offered = true;
    }

    @Override
    public void accept(byte[] privateData, int initiatorDepth, int responderDepth) {
        Failures.run(() -> id.accept(
                queuePair().pair, new CmParameters(initiatorDepth, responderDepth, 0, NO_RNR_RETRIES), privateData));
        offered = true;
    }

    private VerbsQueuePair queuePair() {
        if (pair == null) {
            throw new CardException(CardException.EINVAL, "The id has no queue pair yet.");
        }
        return pair;
    }

    @Override
    public void reject(byte[] privateData) {
        Failures.run(() -> id.reject(privateData));
    }

    @Override
    public void notifyEstablished() {
        Failures.attempt(id::notifyEstablished);
    }

    @Override
    public void disconnect() {
        Failures.attempt(id::disconnect);
        if (pair != null && !offered) {
            pair.fail(); // The binding flushes only a queue pair that has been offered to a peer.
        }
    }

    @Override
    public void close() {
        channel.ids.remove(id);
        Failures.run(id::close);
    }
}
