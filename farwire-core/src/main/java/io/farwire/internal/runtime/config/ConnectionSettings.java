package io.farwire.internal.runtime.config;

import java.time.Duration;

/** The settings of an open connection. */
public record ConnectionSettings(
        Duration idleTimeout,
        Duration closeTimeout,
        Duration revokeTimeout,
        int maxRequests,
        int maxOperations,
        int maxGrants) {}
