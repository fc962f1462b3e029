package io.farwire.internal.transport.rdma.device;

import java.time.Duration;

/**
 * Where the requests of queue pairs end. One thread at a time may use it. It must have an entry for every send and
 * receive slot of every queue pair on it. Polling and arming allocate nothing. It is never resized: that can corrupt the
 * process on Broadcom, and makes a later poll enter the kernel on Intel.
 */
public interface CompletionQueue extends AutoCloseable {
    /** The most completions that one poll returns. */
    int BATCH = 32;

    /** Takes completions, and returns how many. They can be read by index until the next poll. */
    int poll();

    /** The id that the request was staged with. It must tell the kind of request, which a failure does not. */
    long id(int index);

    /** One of {@link CompletionStatus}. */
    int status(int index);

    /** The size of the message, for a successful receive only. */
    int byteCount(int index);

    /** The {@link QueuePair#number()}. A closed queue pair's completions may still appear, or may not. */
    int queuePair(int index);

    /** Makes the descriptor readable, once, at the next completion. Earlier ones do not count: poll after arming. */
    void arm();

    int descriptor();

    /** Drains the descriptor. Call it whenever that is readable; there may turn out to be nothing to poll. */
    void acknowledge();

    /** Waits until {@link #poll()} finds something, and returns as that does, or zero if the time runs out. Not on a loop. */
    int await(Duration timeout);

    @Override
    void close();
}
