package io.farwire.cli.bench;

import io.farwire.Address;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Loop;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.RemoteRegion;
import io.farwire.ReplyHandler;
import io.farwire.SendResult;
import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Service;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A benchmark's connection, on a loop that the measuring thread drives. Any failure is thrown by the next poll. */
public final class Client implements AutoCloseable {
    private static final Duration POLL_TIMEOUT = Duration.ofSeconds(1);
    /** A request waits behind every message before it. A dead server is noticed much sooner, by its silence. */
    private static final Duration REQUEST_TIMEOUT = Duration.ofHours(1);

    private final Loop loop;
    private final Connection connection;
    private final List<Buffer> buffers = new ArrayList<>();
    private Consumer<Message> receiver = _ -> fail(new Failure("The server sent a message that nobody asked for."));
    private @Nullable IOException failure;

    public Client(Node node, Address to) throws IOException, InterruptedException {
        this.loop = node.newLoop();
        try {
            this.connection = Service.BENCH.connect(loop, to, new Events());
        } catch (IOException | InterruptedException e) {
            loop.close();
            throw e;
        }
    }

    public Connection connection() {
        return connection;
    }

    public void onMessage(Consumer<Message> receiver) {
        this.receiver = receiver;
    }

    /** A buffer that lives as long as this client. */
    public Buffer buffer(long size) {
        Buffer buffer = connection.buffer(size);
        buffers.add(buffer);
        return buffer;
    }

    /** Sends what has been offered, and does the work that is ready. */
    public void poll() throws IOException {
        loop.poll();
        throwIfFailed();
    }

    /** As {@link #poll()}, waiting for work as the wait policy says. */
    public void await() throws IOException {
        loop.poll(POLL_TIMEOUT);
        throwIfFailed();
    }

    <T> T await(CompletableFuture<T> result) throws IOException {
        while (!result.isDone()) {
            await();
        }
        return result.join();
    }

    /** Whether an offer was taken. If it was not, this has waited, and it is time to offer again. */
    boolean accepted(SendResult result) throws IOException {
        if (result == SendResult.ACCEPTED) {
            return true;
        }
        if (result == SendResult.TOO_LARGE) {
            throw new Failure("The server takes no message that large. Lower --size.");
        }
        await();
        if (result == SendResult.CLOSED) {
            throw new Failure("The server is closing the connection.");
        }
        return false;
    }

    /** Tells the server the plan, and returns the token of its region, if it has one. */
    public long agree(Plan plan) throws IOException {
        return ask(plan.encode());
    }

    public RemoteRegion region(long token) throws IOException {
        return await(connection.redeem(token));
    }

    /** Opens another connection on the same loop, which stays idle. */
    public void addIdleConnection(Address to) throws IOException, InterruptedException {
        Service.BENCH.connect(loop, to, (_, _) -> {});
    }

    /** Makes a request, and waits for its eight-byte reply. */
    public long ask(byte[] request) throws IOException {
        var answer = new Answer(new CompletableFuture<>());
        SendResult result;
        do {
            result = connection.tryRequest(MemorySegment.ofArray(request), REQUEST_TIMEOUT, answer, 0);
        } while (!accepted(result));
        return await(answer.value());
    }

    /** For callbacks, which cannot throw. The first failure counts. */
    public void fail(IOException cause) {
        if (failure == null) {
            failure = cause;
        }
    }

    static Failure wrongData(String where) {
        return new Failure("The data was wrong in " + where + ". Suspect the card, its driver or Farwire.");
    }

    @Override
    public void close() {
        loop.close();
        buffers.forEach(Buffer::close);
    }

    private void throwIfFailed() throws IOException {
        if (failure != null) {
            throw failure;
        }
    }

    private record Answer(CompletableFuture<Long> value) implements ReplyHandler {
        @Override
        public void onReply(long context, Message reply) {
            if (reply.length() == Long.BYTES) {
                value.complete(reply.getLong(0));
            } else {
                value.completeExceptionally(new Failure("The server's answer makes no sense."));
            }
        }

        @Override
        public void onFailure(long context, FarwireException failure) {
            value.completeExceptionally(failure);
        }
    }

    private final class Events implements Handler {
        @Override
        public void onMessage(Connection connection, Message message) {
            receiver.accept(message);
        }

        @Override
        public void onError(Connection connection, Throwable error) {
            fail(new Failure("A callback failed: " + error));
        }

        @Override
        public void onClosed(Connection connection, FarwireException cause) {
            fail(new Failure("Lost the server: " + Failure.reason(cause)));
        }
    }
}
