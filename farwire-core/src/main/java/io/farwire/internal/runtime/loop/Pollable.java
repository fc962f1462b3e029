package io.farwire.internal.runtime.loop;

/**
 * Something that can be polled without the kernel's help, such as a ring or a completion queue. It is either hot, and
 * polled in every iteration, or armed, and costs nothing until its descriptor's callback {@linkplain EventLoop#startPolling starts to poll}
 * it. That is why idle connections do not slow a busy one.
 */
public abstract class Pollable {
    boolean hot;
    boolean listed;
    boolean busy;

    /** Does a bounded amount of work, and returns how much. */
    protected abstract int poll();

    /**
     * Asks for the descriptor to be signalled when the next input comes, then looks once more, to close the race.
     *
     * @return false if that found work, in which case the source stays hot
     */
    protected abstract boolean arm();
}
