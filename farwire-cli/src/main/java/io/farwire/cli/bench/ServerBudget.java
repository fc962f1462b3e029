package io.farwire.cli.bench;

import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Terminal;

/** The memory that all of a server's clients together may make it hold. Any thread may use it. */
final class ServerBudget {
    private final long limit;
    private long used;

    ServerBudget(long limit) {
        this.limit = limit;
    }

    synchronized void take(long bytes) throws Failure {
        if (!tryTake(bytes)) {
            throw new Failure("This needs %s at the server, which has %s left. Lower --size, or raise its --max-memory."
                    .formatted(Terminal.size((double) bytes), Terminal.size((double) (limit - used))));
        }
    }

    synchronized boolean tryTake(long bytes) {
        boolean fits = bytes <= limit - used;
        used += fits ? bytes : 0;
        return fits;
    }

    synchronized void giveBack(long bytes) {
        used -= bytes;
    }
}
