package io.farwire.faults.injection;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Settings;
import io.farwire.internal.node.DrivenLoop;
import io.farwire.internal.node.FarwireNode;
import io.farwire.internal.node.Platform;
import io.farwire.internal.node.RealPlatform;
import io.farwire.internal.runtime.config.Config;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * A client and a listener on real sockets, which one thread drives by turns, on a clock of its own. So every run makes
 * the same calls in the same order, but that the kernel decides how many it takes to move a large message over TCP.
 */
final class Ends implements AutoCloseable {
    enum Side {
        CLIENT,
        LISTENER
    }

    /** How far the end whose turn it is has come. */
    enum Stage {
        STARTING,
        CONNECTING,
        OPEN,
        CLOSING
    }

    private static final long IDLE_STEP_NANOS = 2_000_000;
    /** Less than any timeout, so an end that only a timeout would release fails the test. */
    private static final int MAX_STEPS = 4000;

    private final End client;
    private final End listening;
    /** The failures and fallbacks of the last run, as the application saw them. */
    final List<String> texts = new ArrayList<>();

    private End current;
    private Listener listener;
    private boolean closing;
    private long now;

    /** @param settings names and values by turns */
    Ends(String... settings) {
        Settings.Builder builder = Settings.builder()
                .set("wait", "sleep")
                .set("shm.ring-size", "256 KiB")
                // One of each, so that a place which is not given back keeps the next client out.
                .set("max-connections", "1")
                .set("max-handshakes", "1");
        for (int i = 0; i < settings.length; i += 2) {
            builder.set(settings[i], settings[i + 1]);
        }
        Config config = (Config) builder.build();
        client = new End(Side.CLIENT, config);
        listening = new End(Side.LISTENER, config);
        current = listening;
    }

    Side side() {
        return current.side;
    }

    Stage stage() {
        if (client.loop == null) {
            return Stage.STARTING;
        }
        return current.connection == null ? Stage.CONNECTING : closing ? Stage.CLOSING : Stage.OPEN;
    }

    boolean isClientOpen() {
        return client.connection != null;
    }

    /** The code with which an end's connection ended. */
    String endOf(Side side) {
        FarwireException cause = (side == Side.CLIENT ? client : listening).end;
        return cause == null ? "nothing" : cause.code().name();
    }

    /** Listens, connects, trades messages and closes, as far as that goes, and says how it went. */
    String run() {
        texts.clear();
        closing = false;
        client.reset();
        listening.reset();
        try {
            listen();
            current = client;
            client.startLoop();
            CompletableFuture<Connection> connected =
                    client.loop.connectAsync(listener.address().toString(), client);
            runUntil(connected::isDone);
            return connected.isCompletedExceptionally() ? "connect " + code(connected.exceptionNow()) : converse();
        } catch (FarwireException | UncheckedIOException | OutOfMemoryError thrown) {
            return "threw " + code(thrown);
        } finally {
            Injector.fault = Injector.NONE;
            settle();
        }
    }

    private void listen() throws FarwireException {
        current = listening;
        listening.startLoop();
        if (listener == null || listener.closed().isDone()) {
            listener = listening.loop.listen("127.0.0.1:0", _ -> listening);
            settle();
            if (listener.closed().isDone()) {
                throw listener.closed().resultNow();
            }
        }
    }

    private String converse() {
        Connection connection = client.connection;
        String how = connection.transport()
                + connection.fallbacks().stream()
                        .filter(fallback -> !fallback.reason().name().equals("DISABLED"))
                        .peek(fallback -> texts.add(fallback.detail()))
                        .map(fallback -> " after " + fallback.reason())
                        .collect(joining());
        // The second is larger than a ring, so that a writer has to wait for space.
        for (int size : new int[] {8, 300_000}) {
            settle();
            int before = client.received;
            current = client;
            var _ = connection.trySend(MemorySegment.ofArray(new byte[size]));
            runUntil(() -> client.received > before || client.end != null);
        }
        settle();
        closing = true;
        client.loop.execute(connection::close);
        runUntil(() -> client.end != null && (listening.connection == null || listening.end != null));
        return how + ", " + code(client.end) + " and " + (listening.end == null ? "nothing" : code(listening.end));
    }

    private String code(Throwable thrown) {
        texts.add(thrown.getMessage());
        Throwable cause = thrown instanceof UncheckedIOException ? thrown.getCause() : thrown;
        return cause instanceof FarwireException failure
                ? failure.code().name()
                : cause.getClass().getSimpleName();
    }

    private void runUntil(BooleanSupplier done) {
        for (int steps = 0; !done.getAsBoolean(); steps++) {
            assertThat(steps).as("the steps of a wait").isLessThan(MAX_STEPS);
            if (step() == 0) {
                now += IDLE_STEP_NANOS;
                LockSupport.parkNanos(20_000);
            }
        }
    }

    /** Runs until nothing is left to do but for timers. */
    void settle() {
        int[] quiet = {0};
        runUntil(() -> {
            quiet[0] = step() == 0 ? quiet[0] + 1 : 0;
            return quiet[0] == 2;
        });
    }

    /** Lets the timers of the next moment run. */
    void pass(Duration time) {
        now += time.toNanos();
        settle();
    }

    private int step() {
        return client.turn() + listening.turn();
    }

    @Override
    public void close() {
        for (End end : List.of(client, listening)) {
            assertThat(end.node.stats().get(Metric.CONNECTIONS))
                    .as("connections")
                    .isZero();
            assertThat(end.node.pool().blocksInUse()).as("blocks in use").isZero();
        }
        client.node.close();
        listening.node.close();
    }

    private final class End implements Handler {
        private final Side side;
        private final FarwireNode node;
        private DrivenLoop loop;
        private Connection connection;
        private FarwireException end;
        private int received;

        End(Side side, Config config) {
            this.side = side;
            this.node = new FarwireNode(config, withoutThreads(new RealPlatform(config)));
        }

        private Platform withoutThreads(Platform real) {
            return (Platform) Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {Platform.class}, (_, method, arguments) -> {
                        try {
                            return switch (method.getName()) {
                                case "workers" -> (Executor) Runnable::run;
                                case "nanoTime" -> now;
                                case "watch" -> null;
                                default -> method.invoke(real, arguments);
                            };
                        } catch (InvocationTargetException thrown) {
                            throw thrown.getCause();
                        }
                    });
        }

        private void startLoop() {
            if (loop == null) {
                loop = (DrivenLoop) node.newLoop();
            }
        }

        private void reset() {
            connection = null;
            end = null;
        }

        /** As a loop's thread would: it works until it can sleep, so that the peer has to wake it. */
        private int turn() {
            if (loop == null || loop.eventLoop().isClosed()) {
                return 0;
            }
            current = this;
            int work = loop.eventLoop().pollDescriptors();
            work += loop.eventLoop().prepareToPark() == 0 ? 1 : 0;
            Injector.fault.turnEnded();
            return work;
        }

        @Override
        public void onOpen(Connection opened) {
            connection = opened;
        }

        @Override
        public void onMessage(Connection from, Message message) {
            received++;
            if (side == Side.LISTENER) {
                var _ = from.trySend(message.segment());
            }
        }

        @Override
        public void onClosed(Connection closed, FarwireException cause) {
            end = cause;
        }
    }
}
