package io.farwire.internal.runtime.config;

import java.time.Duration;

/** The settings of a queue pair. */
public record QueuePairSettings(
        int bufferSize,
        int credits,
        int sendQueueDepth,
        int readDepth,
        int gatherLength,
        int inlineSize,
        int maxTransfer,
        boolean packing,
        Duration idleRelease) {}
