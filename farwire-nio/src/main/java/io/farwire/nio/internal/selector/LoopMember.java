package io.farwire.nio.internal.selector;

import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.IoLoop;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * One socket's place on a {@link SharedLoop}, from the start of its handshake to the end of its side connection. Only the
 * holder of the loop may use what does not say otherwise. The loop's lock can still be taken after {@link #close()}.
 */
public final class LoopMember {
    /** An iteration takes at least this many ready descriptors or completions, if there are as many. */
    private static final int EVENTS_PER_ITERATION = 16;

    public final PooledLoop pooled;
    public final HostedLoop hosted;
    public final IoLoop events;
    /** Those who wait for the socket. */
    public final Registrations registrations;

    /** Its place in the loop's list of the sockets that have changed. */
    boolean listed;

    @Nullable
    LoopMember nextChanged;

    private final LoopPool pool;
    private final SharedLoop shared;
    private final DescriptorBudget.Lease lease;
    private final Queue<HostedLoop.Attempt> handshakes = new ArrayDeque<>(2);
    private boolean closed;

    LoopMember(LoopPool pool, PooledLoop pooled, Registrations registrations, DescriptorBudget.Lease lease) {
        this.pool = pool;
        this.pooled = pooled;
        this.shared = pooled.loop();
        this.hosted = shared.hosted;
        this.events = shared.events;
        this.registrations = registrations;
        this.lease = lease;
    }

    /** Takes the loop, for a thread of the program's. It is never held while waiting. Any thread. */
    public void enter() {
        shared.enter();
    }

    /** Lets go of the loop, after a call that may have changed what the socket is ready for. */
    public void leave() {
        noteChange();
        shared.leave();
    }

    /** What the socket is ready for may have changed. */
    public void noteChange() {
        shared.noteChange(this);
    }

    /** Returns whether there was work, for any of the loop's sockets. */
    public boolean iterate() {
        return !closed && shared.iterate();
    }

    /** For a socket with no input. While another socket's link is polled, a plain iteration seldom asks the kernel. */
    public void lookForInput() {
        var _ = !closed && pooled.isShared() && shared.iterateFromKernel();
    }

    /** Delivers what has reached this socket's link, though the other sockets' events are ahead of it. */
    public void catchUp() {
        int turns = 1 + pooled.members / EVENTS_PER_ITERATION;
        while (turns > 0 && !closed && shared.iterateFromKernel()) {
            turns--;
        }
    }

    /** Runs the task inside an iteration, before this returns. */
    public void runInCallback(Runnable task) {
        shared.runInCallback(task);
    }

    /** The action runs on the loop when the descriptors are wanted back, and is to lead to {@link #close()}. Any thread. */
    public void onRevoke(Runnable action) {
        lease.onRevoke(() -> events.submit(action));
    }

    /** The handshake is cancelled by {@link #close()}, even if that came first. */
    public void own(HostedLoop.Attempt handshake) {
        if (closed) {
            handshake.cancel();
        } else {
            handshakes.add(handshake);
        }
    }

    /** The first that it owns. */
    public HostedLoop.Attempt handshake() {
        return handshakes.element();
    }

    /** Frees the memory of handshakes that are over. */
    public void forgetHandshakes() {
        handshakes.clear();
    }

    /** For work that no call of the program's will come back for. Any thread. */
    public void callProgressThread() {
        shared.callProgressThread();
    }

    public boolean isClosed() {
        return closed;
    }

    /** Gives the place up. Its connection must have ended or been aborted. It needs no heap. */
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        for (HostedLoop.Attempt handshake; (handshake = handshakes.poll()) != null; ) {
            handshake.cancel();
        }
        lease.close();
        if (pool.leave(pooled)) {
            shared.retire();
        }
    }
}
