package io.farwire.cli.bench;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.SendListener;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Sends numbered payloads in the cheapest way: small ones by copying, large ones from buffers that come back. */
final class PayloadSender implements SendListener {
    private static final long LARGEST_COPIED = 8 * 1024;

    private final Client client;
    private final Connection connection;
    private final Payload payload;
    private final @Nullable MemorySegment small;
    private final Deque<Buffer> idle = new ArrayDeque<>();
    private long sent;

    PayloadSender(Client client, Payload payload, int depth) {
        this.client = client;
        this.connection = client.connection();
        this.payload = payload;
        if (payload.size() <= LARGEST_COPIED) {
            small = client.buffer(LARGEST_COPIED).segment();
            payload.fill(small, 0);
        } else {
            small = null;
            for (int i = 0; i < depth; i++) {
                idle.add(client.buffer(payload.size()));
                payload.fill(idle.getLast().segment(), 0);
            }
        }
    }

    /** How many have been sent, and so the number of the next. */
    long sent() {
        return sent;
    }

    /** Sends the next, waiting for space. */
    void send() throws IOException {
        boolean accepted;
        if (small != null) {
            payload.stamp(small, sent);
            do {
                accepted = client.accepted(connection.trySend(small, 0, payload.size()));
            } while (!accepted);
        } else {
            while (idle.isEmpty()) {
                client.await();
            }
            Buffer buffer = idle.pop();
            payload.stamp(buffer.segment(), sent);
            do {
                accepted = client.accepted(connection.trySend(buffer, this));
            } while (!accepted);
        }
        sent++;
    }

    @Override
    public void onReusable(Buffer buffer, @Nullable FarwireException failure) {
        // Last in, first out: the buffer that was just used is the one in the cache.
        idle.push(buffer);
    }
}
