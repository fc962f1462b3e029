package io.farwire.cli.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.farwire.cli.common.Failure;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A client's first request: the size as a little-endian u64, then the kind's name. The reply is eight bytes, a token
 * for the region if there is one. Any later request is empty, and its reply is how many messages have been checked.
 *
 * @param verified false to race peers that verify nothing: only the order of small messages is then checked, and large
 *     ones share one buffer
 */
public record Plan(Kind kind, long size, boolean verified) {
    static final int MAX_BYTES = 32;

    /** Fits under the usual locked-memory limit of 8 MiB, with the queues. */
    private static final long BYTES_IN_FLIGHT = 4 << 20;

    private static final int MAX_IN_FLIGHT = 64;

    /** As much as a sender offers at once. A buffer comes back only some time after it has been read. */
    private static final long SHARED_BYTES_IN_FLIGHT = 16 << 20;

    private static final long LARGEST_COPIED = 8 * 1024;

    Plan(Kind kind, long size) {
        this(kind, size, true);
    }

    static Plan decode(byte[] request, boolean verified) throws Failure {
        if (request.length > Long.BYTES) {
            long size = ByteBuffer.wrap(request).order(ByteOrder.LITTLE_ENDIAN).getLong();
            String name = new String(request, Long.BYTES, request.length - Long.BYTES, US_ASCII);
            for (Kind kind : Kind.values()) {
                if (kind.toString().equals(name) && kind.allows(size)) {
                    return new Plan(kind, size, verified);
                }
            }
        }
        throw new Failure("That is not a benchmark that this server knows.");
    }

    byte[] encode() {
        byte[] name = kind.toString().getBytes(US_ASCII);
        return ByteBuffer.allocate(Long.BYTES + name.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(size)
                .put(name)
                .array();
    }

    /** How many operations are kept in flight. */
    int depth() {
        return verified
                ? Math.clamp(BYTES_IN_FLIGHT / Math.max(size, 1), 2, MAX_IN_FLIGHT)
                : Math.clamp(SHARED_BYTES_IN_FLIGHT / size, 2, Throughput.MAX_BURST);
    }

    /** Whether messages are sent by copying, rather than from buffers that come back. */
    boolean copies() {
        return verified ? size <= LARGEST_COPIED : kind != Kind.BANDWIDTH;
    }

    /** What the server holds for this client: the region, or the messages in flight. */
    long serverBytes() {
        return verified ? size * depth() : size;
    }
}
