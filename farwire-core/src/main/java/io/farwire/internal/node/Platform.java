package io.farwire.internal.node;

import io.farwire.internal.link.Meeting;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.link.Rdma;
import io.farwire.internal.link.Upgrade;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Poller;
import io.farwire.internal.memory.Pool;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;

/** Everything that a node takes from the machine. A simulation passes its own, and so runs the production code. */
public interface Platform extends AutoCloseable {
    Poller newPoller();

    /** Has another thread look out for stalls of the loop, until it closes. A simulation has no other thread. */
    default void watch(EventLoop loop, Pool pool) {}

    long nanoTime();

    RandomGenerator random();

    /** As {@link NodeContext#workers()}. */
    Executor workers();

    Meeting tcp(NodeContext node);

    /** Empty where no native call may be made. */
    Optional<Upgrade> shm(NodeContext node);

    /** Empty where no native call may be made. */
    Optional<Rdma> rdma(NodeContext node);

    /** Lets the workers finish. */
    @Override
    void close();
}
