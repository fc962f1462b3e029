package io.farwire;

import java.util.Map;

/** An immutable snapshot of the counters of a connection or a node. */
public interface Stats {
    /** One figure. */
    long get(Metric metric);

    /** How often a transport was passed over, by reason. */
    Map<Fallback.Reason, Long> fallbacks();

    /**
     * The congestion, retransmission and error counters of the RDMA ports in use, named {@code device/port/counter}
     * as the driver names them. They count all traffic on the port, other processes' too.
     */
    Map<String, Long> portCounters();

    /** How many open connections each transport carries now. */
    Map<Transport, Long> transports();

    /** How many connections are waiting for each thing at this moment. One can wait for several. */
    Map<WaitReason, Long> waits();

    /** How many of a node's connections have ended, by cause. Empty for a connection. */
    Map<FarwireException.Code, Long> closes();

    /** How long this end's requests took. */
    LatencyHistogram requestLatency();
}
