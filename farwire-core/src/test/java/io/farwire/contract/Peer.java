package io.farwire.contract;

import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.next;
import static io.farwire.contract.Payloads.assertPayload;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BiConsumer;

/** A handler that notes its callbacks, and keeps a copy of each message and the id of each request. */
class Peer implements Handler {
    final List<String> callbacks = Collections.synchronizedList(new ArrayList<>());
    final BlockingQueue<MemorySegment> messages = new LinkedBlockingQueue<>();
    final BlockingQueue<Long> requests = new LinkedBlockingQueue<>();
    final BlockingQueue<Long> cancels = new LinkedBlockingQueue<>();
    final CompletableFuture<Void> goingAway = new CompletableFuture<>();
    private final CompletableFuture<Connection> opened = new CompletableFuture<>();

    /** A peer that does something else with its messages. */
    static Peer that(BiConsumer<Connection, Message> onMessage) {
        return new Peer() {
            @Override
            public void onMessage(Connection connection, Message message) {
                onMessage.accept(connection, message);
            }
        };
    }

    /** A peer that retains every message. */
    static Peer keeping(Queue<Message> kept) {
        return that((_, message) -> kept.add(message.retain()));
    }

    /** A peer that does something else with its requests. */
    static Peer answering(BiConsumer<Connection, Message> onRequest) {
        return new Peer() {
            @Override
            public void onRequest(Connection connection, Message request) {
                onRequest.accept(connection, request);
            }
        };
    }

    /** A peer that sends messages back, and answers a request with itself. It must not be flooded. */
    static Peer echo() {
        return new Peer() {
            @Override
            public void onMessage(Connection connection, Message message) {
                assertThat(connection.trySend(message)).isEqualTo(ACCEPTED);
            }

            @Override
            public void onRequest(Connection connection, Message request) {
                connection.reply(request.requestId(), request.segment());
            }
        };
    }

    final Connection connection() {
        return await(opened);
    }

    final void expect(int number, int size) throws InterruptedException {
        assertPayload(next(messages), number, size);
    }

    final int count(String callback) {
        return Collections.frequency(List.copyOf(callbacks), callback);
    }

    @Override
    public void onOpen(Connection connection) {
        callbacks.add("open");
        opened.complete(connection);
    }

    @Override
    public void onMessage(Connection connection, Message message) {
        callbacks.add("message");
        messages.add(MemorySegment.ofArray(message.toByteArray()));
    }

    @Override
    public void onRequest(Connection connection, Message request) {
        callbacks.add("request");
        requests.add(request.requestId());
    }

    @Override
    public void onCancel(Connection connection, long requestId) {
        cancels.add(requestId);
    }

    @Override
    public void onWritable(Connection connection) {
        callbacks.add("writable");
    }

    @Override
    public void onGoingAway(Connection connection) {
        goingAway.complete(null);
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        callbacks.add("closed");
    }
}
