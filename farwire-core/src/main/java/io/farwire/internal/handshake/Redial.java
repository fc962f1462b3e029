package io.farwire.internal.handshake;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.internal.runtime.loop.RetryingTask;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One try at a new socket for an open connection: it dials the listener, names the connection, and proves that it is its client. */
final class Redial implements Link.Receiver, UpgradeAttempt.Owner {
    /** Exactly one of these is called, unless the redial is closed first. */
    interface Outcome {
        /** It sends COMMIT on the attempt's link, and keeps that. */
        void found(UpgradeAttempt attempt);

        /** It has a refusal if the host has answered, and no listener there has the connection. */
        void failed(@Nullable FarwireException refusal);

        void crash(Throwable thrown);
    }

    private final Peering peering;
    private final Outcome outcome;
    private final UpgradeAttempt attempt;
    private final Timer deadline;
    private final RetryingTask cleanup;

    /** Until the attempt has it. */
    private @Nullable Link link;

    private boolean greeted;
    private boolean over;

    Redial(Peering peering, int number, Outcome outcome) {
        this.peering = peering;
        this.outcome = outcome;
        attempt = new UpgradeAttempt(number, Transport.TCP, peering, (_, _) -> {}, this);
        deadline = new Timer(peering.loop(), () -> fail(null));
        cleanup = new RetryingTask(peering.loop(), this::free);
    }

    private int number() {
        return attempt.number;
    }

    void start(InetSocketAddress address) {
        deadline.startExcludingStalls(peering.offer().settings().upgradeTimeout());
        try {
            link = peering.offer().tcp().dial(peering.offer().context(), address, this);
        } catch (FarwireException failure) {
            onBroken(failure);
        } catch (OutOfMemoryError thrown) {
            crash(thrown);
        }
    }

    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        if (over) {
            return;
        }
        try {
            Link dialled = Objects.requireNonNull(link);
            if (!greeted) {
                greeted = true;
                dialled.send(Frames.RESUME, ResumableConnections.request(peering.proofs(), number()));
            } else if (tag == Frames.RESUME) {
                link = null;
                attempt.linked(dialled);
            } else {
                fail(gone());
            }
        } catch (RuntimeException | Error thrown) {
            crash(thrown);
        }
    }

    private static FarwireException gone() {
        return new FarwireException(
                Code.PEER_LOST, "The connection broke, and the peer no longer has it. Its process may have ended.");
    }

    @Override
    public void onSpace() {}

    @Override
    public void onBroken(FarwireException cause) {
        try {
            fail(cause.code() == Code.REFUSED || cause.code() == Code.INCOMPATIBLE ? gone() : null);
        } catch (OutOfMemoryError thrown) {
            crash(thrown);
        }
    }

    @Override
    public void onUp(UpgradeAttempt proved, ByteBuffer body) {
        outcome.found(attempt);
        close();
    }

    @Override
    public void onFailed(UpgradeAttempt failed, Fallback why) {
        fail(null);
    }

    @Override
    public void crash(Throwable thrown) {
        if (UpgradeAttempt.endsOnlyTheAttempt(thrown)) {
            fail(null);
        } else {
            outcome.crash(thrown);
        }
    }

    private void fail(@Nullable FarwireException refusal) {
        if (!over) {
            close();
            try {
                outcome.failed(refusal);
            } catch (RuntimeException | Error thrown) {
                outcome.crash(thrown);
            }
        }
    }

    void close() {
        over = true;
        deadline.cancel();
        attempt.close();
        cleanup.schedule();
    }

    private void free() {
        if (link != null) {
            link.abort();
            link = null;
        }
    }
}
