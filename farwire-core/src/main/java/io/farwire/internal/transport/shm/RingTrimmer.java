package io.farwire.internal.transport.shm;

import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.os.ResidentPages;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Gives a quiet ring's pages back to the kernel. A worker does that, since the peer can make the call block, and the
 * writer keeps out of those pages meanwhile.
 */
final class RingTrimmer {

    /** Heartbeats take less than this between two beats. */
    private static final int QUIET_BYTES = 1024;

    private static final int LEAST_WORTH_BYTES = 8 * 1024;

    private final RingWriter writer;
    private final ShmMapping shared;
    private final EventLoop loop;
    private final Runnable onTrimmed;

    /** Set by the first to come: the worker, or the loop that calls the job off. Null while there is no job. */
    private @Nullable AtomicBoolean taken;

    private long tailAtBeat;
    private long tailAtTrim;

    RingTrimmer(RingWriter writer, ShmMapping shared, EventLoop loop, Runnable onTrimmed) {
        this.writer = writer;
        this.shared = shared;
        this.loop = loop;
        this.onTrimmed = onTrimmed;
    }

    /** Throws as {@link RingWriter#claim} does. */
    void onBeat() {
        long tail = writer.tail();
        boolean isQuiet = tail - tailAtBeat <= QUIET_BYTES;
        tailAtBeat = tail;
        if (isQuiet && taken == null && isWorthTrimming()) {
            List<MemorySegment> unused = writer.fenceOffUnused();
            if (!unused.isEmpty()) {
                tailAtTrim = tail;
                start(unused);
            }
        }
    }

    boolean isWorthTrimming() {
        return writer.tail() - tailAtTrim >= LEAST_WORTH_BYTES;
    }

    private void start(List<MemorySegment> unused) {
        AtomicBoolean job = new AtomicBoolean();
        CoalescingTask done = new CoalescingTask(loop, () -> {
            end();
            onTrimmed.run();
        });
        Runnable work = () -> {
            try {
                if (!job.getAndSet(true)) {
                    discard(unused, done);
                }
            } finally {
                shared.mapping().release();
            }
        };
        taken = job;
        shared.mapping().retain();
        try {
            shared.workers().execute(work);
        } catch (OutOfMemoryError _) {
            end();
            shared.mapping().release();
        }
    }

    private static void discard(List<MemorySegment> unused, CoalescingTask done) {
        try {
            unused.forEach(ResidentPages::discardShared);
        } finally {
            done.raise();
        }
    }

    /** The writer wants the ring back. Returns true if a job was in its way, and has been called off. */
    boolean tryCancel() {
        if (taken == null || taken.getAndSet(true)) {
            return false;
        }
        tailAtTrim = 0;
        end();
        return true;
    }

    private void end() {
        taken = null;
        writer.unfence();
    }
}
