package io.farwire.internal.runtime.config;

/** The settings of a lane. */
public record LaneSettings(
        long maxMessage,
        int largeMessage,
        int receiveWindow,
        int sendQueue,
        long maxRetained,
        int slotArena,
        int slots) {}
