package io.farwire.internal.lane.flow;

import io.farwire.FarwireException;
import io.farwire.SendResult;
import io.farwire.internal.runtime.blocking.AccessGuard;
import io.farwire.internal.runtime.blocking.GuardedFuture;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What the parts of one connection share: its link, its loop, the limits agreed, and the way to its owner. */
public final class Line {
    /** The most that one part sends or delivers before the others, and other connections, get a turn. */
    public static final int TURN_BYTES = 256 * 1024;

    /** The connection, as its parts see it. Loop's thread only. */
    public interface Owner {
        /** Gives every part a chance to send and deliver. */
        void pump();

        /** Starts what was committed on its way. */
        void flush();

        /** Ends the connection, at the end of this turn. */
        void fail(FarwireException cause);

        /** As {@link #fail}, for what escaped Farwire's own code. It works with no heap left. */
        void crash(Throwable thrown);

        /** One of the application's callbacks threw. */
        void callbackFailed(Throwable thrown);
    }

    public final EventLoop loop;
    public final Link link;
    public final @Nullable RemoteAccess direct;
    public final NodeContext node;
    public final Config config;
    public final MemoryPool pool;
    public final Counters counters;
    public final Hello peer;

    /** The receive window of each lane, which is also this connection's share of the memory budget. */
    public final int window;

    public final InetSocketAddress peerAddress;
    public final ControlFrameWriter control;
    public final Writability space;

    private final Owner owner;
    private final BooleanSupplier mayBlock;
    private final DeferredTask pump;
    private final DeferredTask flush;
    private final CoalescingTask wake;
    private volatile @Nullable FarwireException cause;
    private volatile @Nullable FarwireException abortCause;

    public Line(
            NodeContext node,
            LinkContext context,
            Link link,
            Hello peer,
            InetSocketAddress peerAddress,
            BooleanSupplier mayBlock,
            Owner owner) {
        this.loop = context.loop();
        this.link = link;
        this.direct = link.directAccess();
        this.node = node;
        this.config = node.config();
        this.pool = node.pool();
        this.counters = context.counters();
        this.peer = peer;
        this.window = context.hello().window();
        this.peerAddress = peerAddress;
        this.owner = owner;
        this.mayBlock = mayBlock;
        this.control = new ControlFrameWriter(this, pool, config.get(AllSettings.MAX_GRANTS));
        this.space = new Writability(this::wake);
        this.pump = DeferredTask.of(owner::pump);
        this.wake = new CoalescingTask(loop, this::pumpSoon);
        this.flush = new DeferredTask() {
            @Override
            protected void run() {
                owner.flush();
            }
        };
    }

    /** Something was queued, or something that it waited for has happened. */
    public void pumpSoon() {
        loop.defer(pump);
    }

    /** A frame went straight to the link. */
    public void flushSoon() {
        if (!flush.isDue()) {
            loop.defer(flush);
        }
    }

    /** As {@link #pumpSoon()}, from any thread. */
    public void wake() {
        if (loop.inLoop()) {
            pumpSoon();
        } else {
            wake.raise();
        }
    }

    /**
     * Runs {@code action} on the loop, at once if the caller is there. If it throws, the connection ends.
     *
     * @return false if the loop has closed, and with it the connection
     */
    public boolean onLoop(Runnable action) {
        if (!loop.inLoop()) {
            return loop.submit(guarded(action));
        }
        guarded(action).run();
        return true;
    }

    /** The future of an operation that reaches the caller's memory or file through {@code guard}. Any thread. */
    public <T> GuardedFuture<T> newFuture(AccessGuard guard) {
        return new GuardedFuture<>(guard, config, () -> loop.inLoop() && !loop.isClosed(), mayBlock);
    }

    /** A timer whose action, if it throws, ends the connection. */
    public Timer timer(Runnable action) {
        return new Timer(loop, guarded(action));
    }

    private Runnable guarded(Runnable action) {
        return () -> {
            try {
                action.run();
            } catch (RuntimeException | Error thrown) {
                owner.crash(thrown);
            }
        };
    }

    public void fail(FarwireException failure) {
        owner.fail(failure);
    }

    public void crash(Throwable thrown) {
        owner.crash(thrown);
    }

    public void callbackFailed(Throwable thrown) {
        owner.callbackFailed(thrown);
    }

    /** Why the connection ended, or null while it has not. Any thread. */
    public @Nullable FarwireException cause() {
        return cause;
    }

    public void ended(FarwireException why) {
        cause = why;
    }

    /** The application has aborted the connection, which the loop has yet to end. Any thread. */
    public void aborting(FarwireException why) {
        abortCause = why;
    }

    /** The failure for something that was answered {@link SendResult#CLOSED}. Any thread. */
    public FarwireException refusedAsClosed() {
        FarwireException why = cause != null ? cause : abortCause;
        return why != null
                ? Failures.endedBy(why, true)
                : Failures.undelivered(FarwireException.Code.CLOSED, "The connection is draining or closing.");
    }

    /** The failure for an offer that was not accepted. Any thread. */
    public FarwireException refusal(SendResult result) {
        return switch (result) {
            case FULL ->
                Failures.undelivered(
                        FarwireException.Code.LIMIT,
                        pool.budget().isShort() || pool.budget().hasWaiters()
                                ? "The node is short of memory. Wait for onWritable, or raise max-memory."
                                : "The send queue is full. Wait for onWritable, or raise send-queue.");
            case TOO_LARGE ->
                Failures.undelivered(
                        FarwireException.Code.TOO_LARGE,
                        "The peer takes messages of up to %d bytes. Send it in parts, or raise the peer's max-message."
                                .formatted(peer.maxMessageBytes()));
            case CLOSED, ACCEPTED -> refusedAsClosed();
        };
    }
}
