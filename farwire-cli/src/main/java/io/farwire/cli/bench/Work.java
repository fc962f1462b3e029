package io.farwire.cli.bench;

import java.io.IOException;
import org.HdrHistogram.Histogram;

/** Something to measure. */
@FunctionalInterface
public interface Work {
    /**
     * Starts operations until there have been {@code count}, or {@code nanos} have passed, and waits for them to end.
     *
     * @return how many there were, which is at least one
     */
    long run(long count, long nanos) throws IOException;

    /** One operation, from its start to its end. */
    interface RoundTrip<X extends Exception> {
        void run() throws X;
    }

    /** As {@link #run}, for operations that are made one at a time, and each timed. */
    static <X extends Exception> long timeEach(RoundTrip<X> trip, Histogram times, long count, long nanos) throws X {
        long start = System.nanoTime();
        long done = 0;
        long endedAt;
        do {
            long startedAt = System.nanoTime();
            trip.run();
            endedAt = System.nanoTime();
            times.recordValue(endedAt - startedAt);
        } while (++done < count && endedAt - start < nanos);
        return done;
    }
}
