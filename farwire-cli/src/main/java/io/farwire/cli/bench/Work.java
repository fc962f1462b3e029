package io.farwire.cli.bench;

import java.io.IOException;

/** Something to measure. */
@FunctionalInterface
interface Work {
    /**
     * Starts operations until there have been {@code count}, or {@code nanos} have passed, and waits for them to end.
     *
     * @return how many there were, which is at least one
     */
    long run(long count, long nanos) throws IOException;
}
