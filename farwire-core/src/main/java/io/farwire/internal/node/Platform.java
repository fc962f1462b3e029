package io.farwire.internal.node;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Poller;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.status.Inventory;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.RdmaProvider;
import io.farwire.internal.transport.Upgrade;
import io.farwire.spi.SystemCalls;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** Everything that a node takes from the machine. A simulation passes its own, and so runs the production code. */
public interface Platform extends AutoCloseable {
    Poller newPoller();

    /** Has another thread look out for stalls of the loop, until it closes. A simulation has no other thread. */
    default void watch(EventLoop loop, MemoryPool pool) {}

    /** Shows the node to {@code farwire status} and to Flight Recorder, until {@link #close()}. A simulation is not shown. */
    default void publish(Inventory node) {}

    /** Moves the calling thread, which is to run the node's own loop of this number, to the CPUs that suit it. */
    default void bindLoop(int number) {}

    long nanoTime();

    RandomGenerator random();

    /** As {@link NodeContext#workers()}. */
    Executor workers();

    Bootstrap tcp(NodeContext node);

    /** Meets at Unix sockets. Each dial that finds a listener tells {@code onReached} whose that is. */
    default Bootstrap unixSockets(NodeContext node, Consumer<SystemCalls.Credentials> onReached) {
        throw new UnsupportedOperationException("This platform has no Unix sockets.");
    }

    /** Empty where no native call may be made. */
    Optional<Upgrade> shm(NodeContext node);

    /** Empty where no native call may be made. */
    Optional<RdmaProvider> rdma(NodeContext node);

    /** Lets the workers finish. */
    @Override
    void close();
}
