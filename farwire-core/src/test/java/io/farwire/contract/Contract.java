package io.farwire.contract;

import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.contract.Outcomes.assertCode;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Acceptor;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.testkit.Await;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;

/** What the topics share: nodes and connections that are checked for their transport, and closed after the test. */
public abstract class Contract {
    protected static final Duration BRIEFLY = Duration.ofMillis(30);

    /** Too large for one frame on RDMA, where it takes a slot. */
    protected static final int MEDIUM = 16 * KIB;

    /** Above {@code large-message}, so that on RDMA it goes by rendezvous. */
    protected static final int LARGE = 300 * KIB;

    /** One size for each path. */
    protected static final List<Integer> EACH_PATH = List.of(100, MEDIUM, LARGE);

    /** Settings with which a sender soon runs out of space. */
    protected static final String[] NARROW = {"receive-window=8 KiB", "send-queue=8 KiB"};

    protected TestTransport testTransport;
    protected Node serverNode;
    protected Node clientNode;

    @AutoClose
    protected final LoggedWarnings warnings = new LoggedWarnings();

    private final Queue<Connection> connections = new ConcurrentLinkedQueue<>();
    private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();

    public record Pair(Connection client, Connection server) {}

    @AfterEach
    void closeEverything() throws Exception {
        connections.forEach(Connection::abort);
        while (!resources.isEmpty()) {
            try {
                resources.pop().close();
            } catch (UncheckedIOException loss) {
                // A listener's node may be closed before it has heard of those aborts, and rightly reports what they
                // cut off.
                assertCode((FarwireException) loss.getCause(), Code.PEER_ABORTED);
            }
        }
        connections.forEach(connection -> await(connection.closed()));
        assertThat(warnings.take()).as("warnings in the log").isEmpty();
    }

    protected <T extends AutoCloseable> T closing(T resource) {
        resources.push(resource);
        return resource;
    }

    /** A node of this test's own. */
    protected Node node(String... settings) {
        return closing(testTransport.open(settings));
    }

    /** Replaces both nodes. */
    protected void configure(String... settings) {
        serverNode = node(settings);
        clientNode = node(settings);
    }

    protected Listener listen(Acceptor acceptor) throws FarwireException {
        return closing(serverNode.listen(testTransport.anyPort(), acceptor));
    }

    protected Connection connect(Listener listener, Handler handler) throws Exception {
        return checked(clientNode.connect(listener.address().toString(), handler));
    }

    protected Connection checked(Connection connection) {
        return checked(connection, testTransport.transport);
    }

    protected Connection checked(Connection connection, Transport expected) {
        connections.add(connection);
        assertThat(connection.transport()).as("%s", connection.fallbacks()).isEqualTo(expected);
        return connection;
    }

    /** A connection with the blocking style at both ends. */
    protected Pair pair() throws Exception {
        return pair(Handler.blocking());
    }

    /** A connection with the blocking style at the client. */
    protected Pair pair(Handler server) throws Exception {
        return pair(Handler.blocking(), server);
    }

    protected Pair pair(Handler client, Handler server) throws Exception {
        try (Listener listener = listen(_ -> server)) {
            Connection dialled = connect(listener, client);
            return new Pair(
                    dialled, checked(server instanceof Peer peer ? peer.connection() : listener.accept(DEADLINE)));
        }
    }

    /** The volume for this machine: an emulated one gets less. */
    protected int scaled(int usual, int emulated) {
        return testTransport.isEmulated() ? emulated : usual;
    }

    /** The next message, which is closed after the test at the latest. */
    protected Message receive(Connection connection) throws Exception {
        return closing(Objects.requireNonNull(connection.receive(DEADLINE), "The connection has closed."));
    }

    protected static void expect(Connection connection, int number, int size) throws Exception {
        try (Message message = connection.receive(DEADLINE)) {
            assertThat(message).as("message %d", number).isNotNull();
            assertPayload(message.segment(), number, size);
        }
    }

    /** Checks that the connection still carries messages. Both ends must be in the blocking style. */
    protected static void assertLives(Pair pair) throws Exception {
        pair.client().send(payload(99, 9));
        expect(pair.server(), 99, 9);
    }

    /** Returns once the peer's loop has met what had left this end, even if the peer has paused. */
    protected static void settle(Connection connection) {
        for (int trip = 0; trip < 2; trip++) {
            assertFails(connection.lookup(Long.MIN_VALUE), Code.UNKNOWN_REGION);
        }
    }

    /** Offers numbered messages to a peer that has stopped, until no space comes back. Returns how many were taken. */
    protected static int fill(Connection connection, int size) {
        int accepted = 0;
        for (int before = -1; accepted > before; settleWithWorkers(connection)) {
            before = accepted;
            while (connection.trySend(payload(accepted, size)) == ACCEPTED) {
                assertThat(++accepted).as("messages accepted with no bound").isLessThan(100_000);
            }
        }
        return accepted;
    }

    /** An arena takes a worker to register it and another for its window, and then the sender's memory takes one. */
    private static void settleWithWorkers(Connection connection) {
        settle(connection);
        for (int step = 0; step < 3 && connection.transport() == Transport.RDMA; step++) {
            Await.until(
                    "the workers to be idle",
                    () -> Thread.getAllStackTraces().keySet().stream()
                            .filter(thread -> thread.getName().startsWith("farwire-worker"))
                            .allMatch(thread -> thread.getState() == Thread.State.TIMED_WAITING));
            settle(connection);
        }
    }

    protected static <T> T onLoop(Connection connection, Callable<T> action) {
        FutureTask<T> task = new FutureTask<>(action);
        connection.executor().execute(task);
        return await(task);
    }

    /** Keeps the connection's loop busy, as a frozen process would be, until the result is closed. */
    protected AutoCloseable freeze(Connection connection) {
        CompletableFuture<Void> frozen = new CompletableFuture<>();
        CompletableFuture<Void> thawed = new CompletableFuture<>();
        connection.executor().execute(() -> {
            frozen.complete(null);
            await(thawed);
        });
        await(frozen);
        return closing(() -> thawed.complete(null));
    }

    protected static long metric(Connection connection, Metric metric) {
        return connection.stats().get(metric);
    }

    protected static Buffer filled(Node node, int number, int size) {
        Buffer buffer = node.buffer(size);
        buffer.segment().copyFrom(payload(number, size));
        return buffer;
    }

    /** Starts the call on another thread, and returns once that waits. */
    CompletableFuture<Void> whenBlocked(Supplier<CompletableFuture<?>> call) {
        CompletableFuture<Thread> caller = new CompletableFuture<>();
        CompletableFuture<Void> returned = inBackground(() -> {
            caller.complete(Thread.currentThread());
            var _ = call.get();
        });
        Await.until(
                "the call to wait", () -> returned.isDone() || await(caller).getState() == Thread.State.TIMED_WAITING);
        assertThat(returned).isNotDone();
        return returned;
    }
}
