package io.farwire.internal.selftest;

/**
 * The outcome of one check of a self-test.
 *
 * @param nanos the median time of one operation, or zero if none was timed
 * @param bytes what one operation moves, or zero if that says nothing
 * @param detail for a failure its cause and the fix, and otherwise a remark or nothing
 */
public record CheckResult(String name, boolean passed, long nanos, long bytes, String detail) {
    public long bytesPerSecond() {
        return nanos == 0 ? 0 : Math.round(bytes * 1e9 / nanos);
    }
}
