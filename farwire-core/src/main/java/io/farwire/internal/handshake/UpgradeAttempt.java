package io.farwire.internal.handshake;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.RetryingTask;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.SkippedTransport;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One try of one better transport. It carries the notes that bring the new link up, each with a proof, so that nobody
 * in the middle can swap the addresses in them. Then a probe each way shows that the link works, and whose it is.
 */
final class UpgradeAttempt implements Upgrade.Host, Link.Receiver {
    final Transport transport;

    private final Handshake handshake;
    private final RetryingTask cleanup;
    private Upgrade.@Nullable Attempt attempt;
    private @Nullable Link link;
    private int notesSent;
    private int notesSeen;
    private boolean probed;
    private boolean closed;

    UpgradeAttempt(Handshake handshake, Transport transport) {
        this.handshake = handshake;
        this.transport = transport;
        this.cleanup = new RetryingTask(handshake.loop, this::free);
    }

    void begin() {
        Upgrade upgrade = handshake.offer.upgrades().get(transport);
        if (upgrade == null) {
            failed(
                    Fallback.Reason.UNSUPPORTED,
                    "It needs native calls, which Farwire makes only on Linux, and not with the setting native=false.");
            return;
        }
        try {
            attempt = upgrade.begin(handshake.offer.context(), this);
        } catch (RuntimeException | OutOfMemoryError | LinkageError thrown) {
            failedHere(thrown);
        }
    }

    private void failedHere(Throwable thrown) {
        failed(Fallback.Reason.FAILED, "Setting it up failed: " + thrown);
    }

    @Override
    public void sendNote(byte[] note) {
        if (closed) {
            return;
        }
        try {
            byte[] proof = handshake.proofs().prove(notePurpose(isClient()), subject(notesSent++, note));
            handshake.send(Frames.NOTE, HandshakeCodec.of(Hello.bit(transport)), proof, note);
        } catch (RuntimeException | Error thrown) {
            handshake.fail(thrown);
        }
    }

    void onNote(ByteBuffer body) {
        byte[] proof = HandshakeCodec.take(body, HandshakeMac.PROOF_BYTES);
        byte[] note = HandshakeCodec.take(body, body.remaining());
        Protocol.check(notesSeen < Upgrade.MAX_NOTES, "too many notes");
        Protocol.check(
                handshake.proofs().isProof(proof, notePurpose(!isClient()), subject(notesSeen++, note)),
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

    private byte[] subject(int number, byte[] note) {
        return HandshakeCodec.join(HandshakeCodec.of(Hello.bit(transport)), HandshakeCodec.of(number), note);
    }

    @Override
    public void linked(Link fresh) {
        link = fresh;
        fresh.deliverTo(this);
        if (closed) {
            cleanup.schedule();
        } else if (isClient()) {
            probe();
        }
    }

    void probe() {
        send(Frames.PROBE, handshake.proofs().prove(probePurpose(isClient()), subject(0, new byte[0])));
    }

    /** A new link always has space for the two frames that an upgrade attempt sends on it, unless it is about to break. */
    void send(int type, byte[] body) {
        Objects.requireNonNull(link).send(type, body);
    }

    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        if (closed) {
            return;
        }
        try {
            ByteBuffer body = HandshakeCodec.copyOf(memory, offset, length);
            Protocol.check(tag == (probed ? Frames.COMMIT : Frames.PROBE), "a frame out of turn on the new path");
            if (!probed) {
                byte[] proof = HandshakeCodec.take(body, HandshakeMac.PROOF_BYTES);
                Protocol.check(
                        handshake.proofs().isProof(proof, probePurpose(!isClient()), subject(0, new byte[0])),
                        "a probe with a wrong proof");
                probed = true;
            }
            handshake.onUpgradeFrame(this, tag, body);
        } catch (RuntimeException | Error thrown) {
            handshake.fail(thrown);
        }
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
            handshake.fail(thrown);
        }
    }

    void unanswered(String symptom) {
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
            handshake.closeUpgrade();
            handshake.onUpgradeFailed(new SkippedTransport(transport, reason, detail));
        } catch (RuntimeException | Error thrown) {
            handshake.fail(thrown);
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
            link.close();
            link = null;
        }
        if (attempt != null) {
            attempt.close();
            attempt = null;
        }
    }

    @Override
    public boolean isClient() {
        return handshake.isClient();
    }

    @Override
    public InetSocketAddress localAddress() {
        return handshake.link().localAddress();
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return handshake.link().remoteAddress();
    }

    @Override
    public Hello peerHello() {
        return handshake.peer();
    }
}
