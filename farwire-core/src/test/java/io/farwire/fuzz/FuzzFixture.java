package io.farwire.fuzz;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.internal.connection.ConnectionFactory;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.connection.ManagedConnection;
import io.farwire.internal.connection.rma.Regions;
import io.farwire.internal.delivery.PathFinder;
import io.farwire.internal.handshake.auth.Protection;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.runtime.stats.History;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Hello;
import io.farwire.sim.LogWatch;
import io.farwire.sim.Scratch;
import io.farwire.sim.Simulation;
import io.farwire.testkit.Fuzz;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.logging.LogRecord;

/** What one input is played on: a simulation, a loop and a pool. Closing it checks that the input did no harm. */
final class FuzzFixture implements AutoCloseable {
    /** Small limits, so that short inputs can pass them. */
    static final Config CONFIG = limited(Settings.builder());

    /** The queues, the arena and a block of each size up to {@code max-message}, with space to spare. */
    private static final long MOST_POOLED_BYTES = 2 << 20;

    private static final Scratch SCRATCH = new Scratch();

    final Simulation sim = new Simulation(1);
    final EventLoop loop = sim.newLoop();
    final MemoryPool pool = new MemoryPool(1 << 20, sim.workers(), () -> SCRATCH.arena(_ -> {}), () -> {});

    private final List<LogRecord> warnings = new ArrayList<>();
    private final LogWatch log = new LogWatch(entry -> {
        if (!entry.getMessage().contains("has lost a path")) {
            warnings.add(entry);
        }
    });

    FuzzFixture() {
        SCRATCH.reset();
    }

    static Config limited(Settings.Builder settings) {
        return (Config) settings.set("max-message", "16 KiB")
                .set("large-message", "4 KiB")
                .set("receive-window", "8 KiB")
                .set("send-queue", "32 KiB")
                .set("rdma.slot-arena", "16 KiB")
                .set("rdma.slots", "4")
                .set("max-requests", "4")
                .set("max-operations", "4")
                .set("max-grants", "4")
                .set("rdma.buffer-size", "1 KiB")
                .set("rdma.credits", "4")
                .build();
    }

    NodeContext node(Config config) {
        return new NodeContext(config, pool, sim.workers(), sim.random());
    }

    LinkContext link() {
        return link(CONFIG);
    }

    LinkContext link(Config config) {
        return new LinkContext(loop, Hello.of(config, Set.of(Transport.RDMA, Transport.TCP)), new Counters());
    }

    Regions regions() {
        return new Regions(
                pool, sim.workers(), sim.random(), CONFIG.connection().revokeTimeout(), () -> false);
    }

    /** Makes a connection, still to be opened, as if a handshake had ended on these links. The socket is beside a card. */
    ManagedConnection connection(
            Regions regions, boolean isClient, FakeLink link, FakeLink socket, PathFinder finder, Handler handler) {
        LinkContext context = link();
        var agreement = new HandshakeResult(
                isClient,
                link,
                socket == null ? 0 : 1,
                socket,
                finder,
                true,
                link.localAddress(),
                link.remoteAddress(),
                context.hello(),
                new Greeting(1, 4, new byte[0]),
                List.of(),
                Protection.NONE);
        return new ConnectionFactory(node(CONFIG), regions, new History(), () -> false)
                .create(context, agreement, handler, _ -> {});
    }

    MemorySegment memory(int bytes) {
        return SCRATCH.take(bytes, Long.BYTES);
    }

    /** Lets everything happen that needs no timer. */
    void settle() {
        sim.runFor(Duration.ofMillis(20));
    }

    /** A peer's bytes may end a connection, but not by a bug of ours, nor by exhausting memory. */
    static void checkCause(FarwireException cause) {
        if (cause.code() == Code.LOCAL_ERROR
                || cause.code() == Code.NO_MEMORY
                || cause.getMessage().chars().anyMatch(Character::isISOControl)) {
            throw new AssertionError("The input led to " + cause.code() + ": " + cause.getMessage(), cause);
        }
        Fuzz.reach(cause.code().name());
    }

    static void check(boolean kept, String otherwise) {
        if (!kept) {
            throw new AssertionError(otherwise);
        }
    }

    /** Once the input's connections have been closed. */
    void checkNothingIsLeft() {
        settle();
        if (!warnings.isEmpty()) {
            throw new AssertionError(
                    warnings.getFirst().getMessage(), warnings.getFirst().getThrown());
        }
        check(pool.blocksInUse() == 0, "A block was never released.");
        check(pool.allocatedBytes() <= MOST_POOLED_BYTES, "The input made the pool grow past its limits.");
    }

    @Override
    public void close() {
        log.close();
    }
}
