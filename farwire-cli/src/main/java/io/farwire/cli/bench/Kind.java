package io.farwire.cli.bench;

import java.util.Locale;

/** What can be measured. */
public enum Kind {
    LATENCY(0, 64),
    RATE(0, 64),
    BANDWIDTH(0, 1 << 20),
    READ(1, 1 << 20),
    WRITE(1, 1 << 20),
    ATOMIC(Long.BYTES, Long.BYTES);

    static final long MAX_SIZE = 1L << 38;

    final long minSize;
    final long defaultSize;

    Kind(long minSize, long defaultSize) {
        this.minSize = minSize;
        this.defaultSize = defaultSize;
    }

    boolean usesRegion() {
        return this == READ || this == WRITE || this == ATOMIC;
    }

    boolean allows(long size) {
        return size >= minSize && size <= (this == ATOMIC ? Long.BYTES : MAX_SIZE);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
