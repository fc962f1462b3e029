package io.farwire.internal.client;

import io.farwire.Buffer;
import io.farwire.Client;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.Priority;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/** A client as the application sees it, with one choice of lane and of what may be repeated. Any thread may call it. */
final class ClientView implements Client {
    private final ReconnectingClient client;
    private final PendingCalls.Options options;

    ClientView(ReconnectingClient client, PendingCalls.Options options) {
        this.client = client;
        this.options = options;
    }

    @Override
    public Client lane(String name, Priority priority) {
        LaneAdmission admission = client.lane(name, Objects.requireNonNull(priority));
        return new ClientView(client, new PendingCalls.Options(name, admission, options.isIdempotent()));
    }

    @Override
    public Client idempotent() {
        return new ClientView(client, new PendingCalls.Options(options.lane(), options.admission(), true));
    }

    @Override
    public CompletableFuture<Connection> connection(Duration timeout) {
        return client.connection(options.admission(), timeout);
    }

    @Override
    public Message request(MemorySegment request, Duration timeout) throws FarwireException, InterruptedException {
        return request(new MemorySegment[] {request}, timeout);
    }

    @Override
    public Message request(MemorySegment[] parts, Duration timeout) throws FarwireException, InterruptedException {
        return client.requestAndWait(options, parts, timeout);
    }

    @Override
    public CompletableFuture<Message> requestAsync(MemorySegment request, Duration timeout) {
        return requestAsync(new MemorySegment[] {request}, timeout);
    }

    @Override
    public CompletableFuture<Message> requestAsync(MemorySegment[] parts, Duration timeout) {
        return client.request(options, parts, timeout);
    }

    @Override
    public CompletableFuture<Message> requestAsync(Buffer request, Duration timeout) {
        return client.request(options, request, timeout);
    }

    @Override
    public void close() {
        client.close();
    }
}
