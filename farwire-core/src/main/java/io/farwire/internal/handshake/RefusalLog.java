package io.farwire.internal.handshake;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.config.parse.UserText;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.log.LogLimiter;
import java.net.InetSocketAddress;
import java.util.function.LongSupplier;

/** Counts the peers that a node's listeners refuse, and logs so few of them that a flood cannot fill the log. Any thread may use it. */
public final class RefusalLog {
    private static final int MOST_LINES_PER_MINUTE = 10;

    private final LogLimiter limiter;
    private long count;
    private long unlogged;

    public RefusalLog(LongSupplier clock) {
        limiter = new LogLimiter(MOST_LINES_PER_MINUTE, clock);
    }

    public void add(InetSocketAddress peer, FarwireException why) {
        long skipped;
        synchronized (this) {
            count++;
            if (!limiter.tryAcquire()) {
                unlogged++;
                return;
            }
            skipped = unlogged;
            unlogged = 0;
        }
        String line = "Refused the peer at %s: %s%s"
                .formatted(
                        UserText.address(peer),
                        UserText.printable(why.getMessage()),
                        skipped == 0 ? "" : " Since the last such line, " + skipped + " more were refused.");
        // The other reasons are the application's own, or its limits.
        if (why.code() == FarwireException.Code.AUTHENTICATION) {
            Log.warn(line);
        } else {
            Log.info(line);
        }
    }

    public synchronized long count() {
        return count;
    }
}
