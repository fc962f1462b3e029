package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.wire.Frames;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Learns when the peer has taken what has been sent so far. Unlike a drain, it lets the connection go on sending. */
final class Flush {
    static final long SYNC_ID = 2;

    private final CompletableFuture<Void> confirmed = new CompletableFuture<>();
    private final ProgressTimeout progress;

    Flush(Session session, Line line) {
        progress =
                new ProgressTimeout(session, line, stuck -> end(session.unconfirmed(stuck.code(), stuck.getMessage())));
    }

    CompletableFuture<Void> start(SendLane lane) {
        lane.mark(Frames.SYNC, SYNC_ID);
        progress.start();
        return confirmed;
    }

    /** @param loss what was not confirmed, if anything */
    void end(@Nullable FarwireException loss) {
        progress.stop();
        if (loss == null) {
            confirmed.complete(null);
        } else {
            confirmed.completeExceptionally(loss);
        }
    }
}
