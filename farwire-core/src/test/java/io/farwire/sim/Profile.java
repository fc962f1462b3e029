package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.Capabilities;

/** The kinds of card that can be simulated. */
public enum Profile {
    /** RoCE with everything: windows, atomics, resizing and implicit on-demand paging. */
    CONNECTX,
    /** No windows, atomics or resizing; only the connection manager; and sends complete as they leave. */
    IWARP,
    /** Addressed by LID, with no IP address among its GIDs. */
    INFINIBAND,
    /** RoCE with small queues, no inline data, no gather lists, one READ at a time and 64 KiB messages. */
    TINY,
    /** RoCE with windows, where a bind must not be behind a packet that may be sent again. */
    SOFT_ROCE;

    public Capabilities capabilities() {
        long huge = Long.MAX_VALUE;
        return switch (this) {
            case CONNECTX ->
                new Capabilities(
                        512, 30, 30, 32_768, 1 << 22, 16, 16, huge, true, true, false, true, true, false, true, false);
            case IWARP ->
                new Capabilities(
                        48, 4, 1, 8_192, 1 << 16, 32, 8, huge, false, false, false, false, false, true, false, false);
            case INFINIBAND ->
                new Capabilities(
                        188, 16, 8, 16_384, 1 << 20, 16, 16, huge, true, true, false, true, false, false, true, false);
            case TINY ->
                new Capabilities(0, 1, 1, 16, 64, 1, 1, 1L << 30, false, false, false, true, false, false, true, false);
            case SOFT_ROCE ->
                new Capabilities(
                        512, 32, 32, 1 << 20, 32_767, 128, 128, huge, true, true, true, true, false, false, true, true);
        };
    }

    public long maxMessageBytes() {
        return this == TINY ? 1 << 16 : 1 << 30;
    }

    public int mtuBytes() {
        return switch (this) {
            case CONNECTX, IWARP -> 1024;
            case INFINIBAND, SOFT_ROCE -> 4096;
            case TINY -> 256;
        };
    }

    /** Whether the two can share a cable. */
    boolean speaksTo(Profile other) {
        return this == other || (isRoce() && other.isRoce());
    }

    boolean isRoce() {
        return this == CONNECTX || this == TINY || this == SOFT_ROCE;
    }
}
