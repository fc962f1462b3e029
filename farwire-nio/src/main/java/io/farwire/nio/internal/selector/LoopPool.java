package io.farwire.nio.internal.selector;

import io.farwire.nio.internal.runtime.DescriptorBudget;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The loops that a provider's sockets share. The first sockets get one each, and later ones join the loop that has the
 * fewest. A loop is freed with its last socket. Any thread, and none of its methods takes a loop's lock.
 */
final class LoopPool {
    /** An epoll set and an eventfd, and on RDMA the channels of its first completion queues. */
    private static final int DESCRIPTORS_PER_LOOP = 4;

    /** The Unix socket of shared memory, or the TCP socket that replaces a card that has failed. */
    private static final int DESCRIPTORS_PER_MEMBER = 1;

    /** The loops take at most one part in this many of the descriptors, which leaves most of the budget to sockets. */
    private static final int LOOP_PARTS = 64;

    /** Opens a loop, which takes over the lease unless this throws. */
    interface Factory {
        SharedLoop open(DescriptorBudget.Lease lease) throws IOException;
    }

    private final int maxLoops;
    private final Factory factory;
    private final SharedPoller sharedPoller;
    private final DescriptorBudget budget;
    private final List<PooledLoop> loops;

    LoopPool(int maxLoops, Factory factory, SharedPoller sharedPoller) {
        this.maxLoops = maxLoops;
        this.factory = factory;
        this.sharedPoller = sharedPoller;
        this.budget = sharedPoller.budget;
        // Adding a loop must not need heap, or a full heap would leak it.
        loops = new ArrayList<>(maxLoops);
    }

    /** @throws IOException if the process cannot spare the descriptors */
    @SuppressWarnings("NonAtomicVolatileUpdate") // The lock makes this the only writer.
    synchronized LoopMember join(Registrations registrations) throws IOException {
        DescriptorBudget.Lease lease = budget.require(DESCRIPTORS_PER_MEMBER);
        try {
            PooledLoop loop = choose();
            loop.loop().callProgressThread();
            LoopMember member = new LoopMember(this, loop, registrations, lease);
            loop.members++;
            return member;
        } catch (IOException | RuntimeException | Error failure) {
            lease.close();
            throw failure;
        }
    }

    private PooledLoop choose() throws IOException {
        if (loops.size() < Math.clamp(budget.limit() / LOOP_PARTS / DESCRIPTORS_PER_LOOP, 1, maxLoops)) {
            try {
                loops.add(open());
            } catch (IOException shortage) {
                if (loops.isEmpty()) {
                    throw shortage;
                }
            }
        }
        PooledLoop emptiest = loops.getFirst();
        for (PooledLoop loop : loops) {
            emptiest = loop.members < emptiest.members ? loop : emptiest;
        }
        return emptiest;
    }

    private PooledLoop open() throws IOException {
        DescriptorBudget.Lease lease = budget.require(DESCRIPTORS_PER_LOOP);
        try {
            return new PooledLoop(factory.open(lease), sharedPoller.poller);
        } catch (IOException | RuntimeException | Error failure) {
            lease.close();
            throw failure;
        }
    }

    /** Once for each member. Returns whether it was the last, so that nobody will join the loop again. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // The lock makes this the only writer.
    synchronized boolean leave(PooledLoop loop) {
        return --loop.members == 0 && loops.remove(loop);
    }
}
