package io.farwire.internal.handshake;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.loop.RetryingTask;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.Route;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.SkippedTransport;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One try at one new path. It carries the notes that bring the link up, each with a proof, so that nobody in the middle can swap
 * the addresses in them. Then a probe each way shows that the link works, and whose it is. On RDMA a second probe fills a packet.
 *
 * <p>Its number is in every proof, and is never used again, so nothing of an earlier attempt is any use in a later one.
 */
final class UpgradeAttempt implements Upgrade.Host, Link.Receiver {
    /** A frame that makes a packet of the largest MTU. */
    private static final int FULL_PROBE_BYTES = 4096 - 2 * Wire.HEADER_BYTES;

    /** Carries the frames that bring a path up, over one that works. */
    interface Signalling {
        void send(int type, byte[] body);
    }

    /** The search or the responder that has made the attempt. */
    interface Owner {
        /** The client's probes have come back, or the server has been sent COMMIT, with this body. */
        void onUp(UpgradeAttempt attempt, ByteBuffer body);

        /** It has failed at this end, and is closed. */
        void onFailed(UpgradeAttempt attempt, Fallback why);

        /** As {@link Upgrade.Host#choose}. */
        default @Nullable Route choose(UpgradeAttempt attempt, List<Route> routes) {
            return null;
        }

        void crash(Throwable thrown);
    }

    final int number;
    final Transport transport;
    final Signalling signalling;
    private final Peering peering;
    private final Owner owner;
    private final RetryingTask cleanup;
    private Upgrade.@Nullable Attempt attempt;
    private @Nullable Link link;
    private int notesSent;
    private int notesSeen;
    private int probesSeen;
    private boolean closed;

    UpgradeAttempt(int number, Transport transport, Peering peering, Signalling signalling, Owner owner) {
        this.number = number;
        this.transport = transport;
        this.peering = peering;
        this.signalling = signalling;
        this.owner = owner;
        this.cleanup = new RetryingTask(peering.loop(), this::free);
    }

    /** Whether it is the kind of trouble that need end only an attempt: a shortage, or bad bytes on a link that is not yet proved. */
    static boolean endsOnlyTheAttempt(Throwable thrown) {
        return thrown instanceof OutOfMemoryError
                || thrown instanceof ProtocolViolation
                || thrown instanceof BufferUnderflowException;
    }

    void begin() {
        Upgrade upgrade = peering.offer().upgrades().get(transport);
        if (upgrade == null) {
            failed(
                    Fallback.Reason.UNSUPPORTED,
                    "It needs native calls, which Farwire makes only on Linux, and not with the setting native=false.");
            return;
        }
        try {
            attempt = upgrade.begin(peering.offer().context(), this);
        } catch (RuntimeException | OutOfMemoryError | LinkageError thrown) {
            failedHere(thrown);
        }
    }

    private void failedHere(Throwable thrown) {
        failed(Fallback.Reason.FAILED, "Setting it up failed: " + thrown);
    }

    /** Sends the other end a frame about this attempt. */
    void signal(int type, byte[]... parts) {
        signalling.send(type, HandshakeCodec.join(HandshakeCodec.number(number), HandshakeCodec.join(parts)));
    }

    @Override
    public void sendNote(byte[] note) {
        if (closed) {
            return;
        }
        try {
            signal(Frames.NOTE, peering.proofs().prove(notePurpose(isClient()), subject(notesSent++, note)), note);
        } catch (RuntimeException | Error thrown) {
            owner.crash(thrown);
        }
    }

    void onNote(ByteBuffer body) {
        byte[] proof = HandshakeCodec.take(body, HandshakeMac.PROOF_BYTES);
        byte[] note = HandshakeCodec.take(body, body.remaining());
        Protocol.check(notesSeen < Upgrade.MAX_NOTES && attempt != null, "too many notes");
        Protocol.check(
                peering.proofs().isProof(proof, notePurpose(!isClient()), subject(notesSeen++, note)),
                "a note with a wrong proof");
        try {
            Objects.requireNonNull(attempt).onNote(ByteBuffer.wrap(note).order(ByteOrder.LITTLE_ENDIAN));
        } catch (OutOfMemoryError | LinkageError thrown) {
            failedHere(thrown);
        }
    }

    private static HandshakeMac.Purpose notePurpose(boolean fromClient) {
        return fromClient ? HandshakeMac.Purpose.CLIENT_NOTE : HandshakeMac.Purpose.SERVER_NOTE;
    }

    private static HandshakeMac.Purpose probePurpose(boolean fromClient) {
        return fromClient ? HandshakeMac.Purpose.CLIENT_PROBE : HandshakeMac.Purpose.SERVER_PROBE;
    }

    private byte[] subject(int index, byte[] note) {
        return HandshakeCodec.join(
                HandshakeCodec.number(number), HandshakeCodec.of(Hello.bit(transport)), HandshakeCodec.of(index), note);
    }

    @Override
    public @Nullable Route choose(List<Route> routes) {
        return owner.choose(this, routes);
    }

    @Override
    public void linked(Link fresh) {
        link = fresh;
        try {
            link = peering.protect(fresh, number, this);
        } catch (RuntimeException | Error thrown) {
            fresh.deliverTo(this);
            close();
            owner.crash(thrown);
        }
        if (closed) {
            cleanup.schedule();
        } else if (isClient()) {
            probe(0);
        }
    }

    private int probes() {
        return transport == Transport.RDMA ? 2 : 1;
    }

    private void probe(int index) {
        byte[] proof = peering.proofs().prove(probePurpose(isClient()), subject(index, new byte[0]));
        send(
                Frames.PROBE,
                index == 0 ? proof : Arrays.copyOf(proof, Math.min(FULL_PROBE_BYTES, link().maxFrameBytes())));
    }

    boolean isProved() {
        return probesSeen == probes();
    }

    /** Whether small packets get through, while a full one has yet to. */
    boolean dropsFullPackets() {
        return probesSeen > 0 && !isProved();
    }

    /** A new link always has space for the few frames that an attempt sends on it, unless it is about to break. */
    void send(int type, byte[] body) {
        link().send(type, body);
    }

    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        if (closed) {
            return;
        }
        try {
            boolean probing = !isProved();
            Protocol.check(tag == (probing ? Frames.PROBE : Frames.COMMIT), "a frame out of turn on the new path");
            ByteBuffer body = HandshakeCodec.copyOf(
                    memory, offset, probing ? Math.min(length, HandshakeMac.PROOF_BYTES) : length);
            if (probing) {
                onProbe(HandshakeCodec.take(body, HandshakeMac.PROOF_BYTES));
            } else {
                Protocol.check(body.getInt() == number, "the choice of another path than it came on");
            }
            if (isClient() ? isProved() : !probing) {
                owner.onUp(this, body);
            }
        } catch (RuntimeException | Error thrown) {
            owner.crash(thrown);
        }
    }

    private void onProbe(byte[] proof) {
        Protocol.check(
                peering.proofs().isProof(proof, probePurpose(!isClient()), subject(probesSeen, new byte[0])),
                "a probe with a wrong proof");
        // One at a time, so that a full packet which breaks the link cannot hide that a small one got through.
        int next = isClient() ? probesSeen + 1 : probesSeen;
        if (next < probes()) {
            probe(next);
        }
        probesSeen++;
    }

    @Override
    public void onSpace() {}

    @Override
    public void onBroken(FarwireException cause) {
        try {
            if (cause.code() == Code.LOCAL_ERROR || cause.code() == Code.NO_MEMORY) {
                failed(Fallback.Reason.FAILED, cause.getMessage());
            } else {
                unanswered(cause.getMessage());
            }
        } catch (OutOfMemoryError thrown) {
            owner.crash(thrown);
        }
    }

    void unanswered(String symptom) {
        if (dropsFullPackets()) {
            failed(
                    Fallback.Reason.NO_ANSWER,
                    "Small packets cross the new path, but full ones do not. Give every switch on it the interfaces' MTU. "
                            + symptom);
            return;
        }
        String advice = transport == Transport.RDMA
                ? "Check that the fabric, and any firewall, passes RDMA packets between the hosts (RoCE v2 is UDP port 4791). "
                : "";
        failed(Fallback.Reason.NO_ANSWER, "Nothing came back over the new path. " + advice + symptom);
    }

    @Override
    public void failed(Fallback.Reason reason, String detail) {
        if (closed) {
            return;
        }
        try {
            close();
            owner.onFailed(this, new SkippedTransport(transport, reason, detail));
        } catch (RuntimeException | Error thrown) {
            owner.crash(thrown);
        }
    }

    boolean isPreparing() {
        return attempt != null && attempt.isPreparing();
    }

    Link link() {
        return Objects.requireNonNull(link);
    }

    /** The link has become a connection's, and is no longer this attempt's to close. */
    void keepLink() {
        link = null;
    }

    /** At the end of the iteration, as this may be called from the link's or the attempt's own callback. */
    void close() {
        closed = true;
        cleanup.schedule();
    }

    private void free() {
        if (link != null) {
            link.abort();
            link = null;
        }
        if (attempt != null) {
            attempt.close();
            attempt = null;
        }
    }

    @Override
    public boolean isClient() {
        return peering.isClient();
    }

    @Override
    public InetSocketAddress localAddress() {
        return peering.localAddress();
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return peering.remoteAddress();
    }

    @Override
    public Hello peerHello() {
        return peering.peer();
    }
}
