package io.farwire.internal.transport;

import io.farwire.Metric;
import io.farwire.Stats;
import java.util.Map;

/** All that a node sees of RDMA. Making one opens nothing and loads no library; that waits for its first use. */
public interface RdmaProvider extends Bootstrap, Upgrade, AutoCloseable {
    /** The locked memory that is charged to the node. Any thread. */
    long registeredBytes();

    /** The metrics of the limit on that memory, once a card has been used. Any thread. */
    Map<Metric, Long> lockLimit();

    /** As {@link Stats#portCounters()}, for every port in use. Any thread. */
    Map<String, Long> portCounters();

    /** Called once every link, endpoint and loop has closed, and before the pool does. */
    @Override
    void close();
}
