package io.farwire.internal.handshake;

import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.internal.delivery.PathFinder;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The listener's end of an open connection's later paths. The client starts every attempt. */
final class ServerPathFinder implements PathFinder, PathResponder.Outcome {
    private final Peering peering;
    private final PathResponder responder;
    private final UUID id;
    private @Nullable Paths paths;
    private boolean closed;

    ServerPathFinder(Peering peering, PathResponder responder) {
        this.peering = peering;
        this.responder = responder;
        this.id = peering.proofs().connectionId();
    }

    @Override
    public void start(Paths connection) {
        paths = connection;
        responder.reportTo(this);
        peering.offer().resumable().add(id, this);
    }

    private Paths paths() {
        return Objects.requireNonNull(paths);
    }

    @Override
    public void onFrame(int path, int tag, MemorySegment memory, long offset, int length) {
        if (tag == Frames.COMMIT) {
            // The handshake's COMMIT is sent on both links, and this is the later of the two.
            return;
        }
        Protocol.check(Handshake.isAboutAttempt(tag) || tag == Frames.TRY, "a handshake frame out of turn");
        ByteBuffer body = HandshakeCodec.copyOf(memory, offset, length);
        int number = body.getInt();
        Protocol.check(
                tag != Frames.TRY || HandshakeCodec.takeTransport(body.duplicate()) == Transport.RDMA,
                "a transport to try out of turn");
        try {
            responder.onFrame(tag, number, body, (type, answer) -> paths().send(path, type, answer));
        } catch (OutOfMemoryError thrown) {
            crash(thrown);
        }
    }

    /** Any thread. */
    boolean isProof(byte[] proof, int number) {
        return peering.proofs().isProof(proof, HandshakeMac.Purpose.RESUME, HandshakeCodec.number(number));
    }

    /** Takes over a socket that has come to a listener, on any loop. */
    void resume(int number, Bootstrap.IncomingConnection socket) {
        boolean submitted = false;
        try {
            submitted = peering.loop().submit(() -> admit(number, socket));
        } finally {
            if (!submitted) {
                socket.discard();
            }
        }
    }

    private void admit(int number, Bootstrap.IncomingConnection socket) {
        try {
            if (closed) {
                socket.discard();
            } else {
                responder.onResume(number, socket);
            }
        } catch (FarwireException | OutOfMemoryError _) {
            // The client dials again.
        }
    }

    @Override
    public void committed(UpgradeAttempt attempt, ByteBuffer body) {
        try {
            paths().add(attempt.number, attempt.link(), attempt::keepLink);
        } catch (RuntimeException | Error thrown) {
            paths().crash(thrown);
        }
    }

    @Override
    public void crash(Throwable thrown) {
        if (UpgradeAttempt.endsOnlyTheAttempt(thrown)) {
            responder.closeAll();
        } else {
            paths().crash(thrown);
        }
    }

    @Override
    public void onPathEnded(int path, Transport transport) {}

    @Override
    public void onDemand() {}

    @Override
    public void onSilence() {}

    @Override
    public void cancel(int path) {
        responder.cancel(path);
    }

    @Override
    public void close() {
        closed = true;
        peering.offer().resumable().remove(id);
        responder.closeAll();
    }
}
