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

/** Sends numbered payloads in the way that the plan says: by copying, or from buffers that come back. */
final class PayloadSender implements SendListener {
    private final Client client;
    private final Connection connection;
    private final Payload payload;
    private final boolean verified;
    private final @Nullable MemorySegment copied;
    private final Deque<Buffer> idle = new ArrayDeque<>();
    private long sent;

    PayloadSender(Client client, Plan plan, int depth) {
        this.client = client;
        this.connection = client.connection();
        this.payload = new Payload(plan.size());
        this.verified = plan.verified();
        Buffer first = filled();
        copied = plan.copies() ? first.segment() : null;
        while (copied == null && idle.size() < depth) {
            idle.add(!verified ? first.slice(0, plan.size()) : idle.isEmpty() ? first : filled());
        }
    }

    private Buffer filled() {
        Buffer buffer = client.buffer(payload.size());
        payload.fill(buffer.segment(), 0);
        return buffer;
    }

    /** How many have been sent, and so the number of the next. */
    long sent() {
        return sent;
    }

    /** Sends the next, waiting for space. */
    void send() throws IOException {
        if (copied == null) {
            sendBuffer();
        } else {
            if (verified) {
                payload.stamp(copied, sent);
            } else {
                Payload.number(copied, sent);
            }
            boolean accepted;
            do {
                accepted = client.accepted(connection.trySend(copied));
            } while (!accepted);
        }
        sent++;
    }

    private void sendBuffer() throws IOException {
        while (idle.isEmpty()) {
            client.await();
        }
        Buffer buffer = idle.pop();
        if (verified) {
            payload.stamp(buffer.segment(), sent);
        }
        boolean accepted;
        do {
            accepted = client.accepted(connection.trySend(buffer, this));
        } while (!accepted);
    }

    @Override
    public void onReusable(Buffer buffer, @Nullable FarwireException failure) {
        // Last in, first out: the buffer that was just used is the one in the cache.
        idle.push(buffer);
    }
}
