package io.farwire.nio.internal.selector;

/** A loop of the {@link LoopPool}, as the pollers that wait for its sockets see it. Any thread. */
public final class PooledLoop implements PollTarget {
    /**
     * Each poller that watches the descriptor wakes for every socket of the loop, and Linux limits how many may. The
     * shared poller watches for all further ones.
     */
    static final int MAX_POLLERS = 4;

    private final SharedLoop shared;
    private final ChannelPoller sharedPoller;

    /** Only the pool changes it, under its lock. */
    volatile int members;

    PooledLoop(SharedLoop shared, ChannelPoller sharedPoller) {
        this.shared = shared;
        this.sharedPoller = sharedPoller;
        shared.registrations.watch(this);
    }

    @Override
    public int descriptor() {
        return shared.descriptor();
    }

    @Override
    public SharedLoop loop() {
        return shared;
    }

    /** Whether more than one socket is on it. */
    public boolean isShared() {
        return members > 1;
    }

    /** Keeps the loop turning while the poller waits, until the result is cancelled. */
    synchronized PollRegistration watchFor(ChannelPoller poller) {
        if (poller.equals(sharedPoller) || shared.registrations.size() < MAX_POLLERS) {
            return poller.watch(shared.registrations, null);
        }
        Registrations standIn = new Registrations();
        standIn.watch(new PollTarget() {
            @Override
            public PooledLoop awaitedLoop() {
                return PooledLoop.this;
            }
        });
        return sharedPoller.watch(standIn, null);
    }
}
