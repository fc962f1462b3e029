package io.farwire.internal.runtime.config;

import io.farwire.Transport;
import io.farwire.WaitPolicy;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** The settings of a node and its loops. */
public record NodeSettings(
        int loops,
        WaitPolicy waitPolicy,
        Duration spinTime,
        Set<Transport> transports,
        boolean nativeCalls,
        long poolIdle,
        Optional<Long> maxMemory,
        int maxConnections,
        int maxHandshakes) {}
