package io.farwire.benchmarks.nio;

import io.farwire.integration.Traffic;
import java.io.IOException;
import java.util.List;

/** An application whose processes stay up from turn to turn, and use no CPU between their turns. */
interface Deployment {
    /** What an iteration got done, in the application's unit, and what all its processes spent on it. */
    record Turn(double work, long nanos, long cpuNanos) {
        static final Turn NONE = new Turn(0, 0, 0);

        Turn plus(Turn other) {
            return new Turn(work + other.work, nanos + other.nanos, cpuNanos + other.cpuNanos);
        }
    }

    Turn takeTurn() throws IOException, InterruptedException;

    /** Of the processes that the bulk of the bytes comes from. */
    List<Traffic> senders() throws IOException;

    void close();
}
