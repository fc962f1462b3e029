package io.farwire.internal.session;

import io.farwire.FarwireException;
import io.farwire.internal.lane.Outbound;
import io.farwire.internal.line.Line;
import io.farwire.internal.wire.Frames;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Learns when the peer has taken what has been sent so far. Unlike a drain, it lets the connection go on sending. */
final class Flush {
    static final long SYNC_ID = 2;

    private final CompletableFuture<Void> confirmed = new CompletableFuture<>();
    private final ProgressWatch progress;

    Flush(Session session, Line line) {
        progress =
                new ProgressWatch(session, line, stuck -> end(session.unconfirmed(stuck.code(), stuck.getMessage())));
    }

    CompletableFuture<Void> start(Outbound lane) {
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
