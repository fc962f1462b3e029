package io.farwire.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.farwire.verbs.internal.DataPath;
import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.VerbsStructs.IbvCompChannel;
import io.farwire.verbs.libc.Downcall;
import io.farwire.verbs.libc.FileDescriptors;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Wakes a sleeper when an armed completion queue gets an entry. Safe for any thread. Closing it closes its queues.
 *
 * <p>Notification is one-shot and covers only later completions. So {@linkplain CompletionQueue#arm arm}, poll the
 * queue until it is empty, and only then wait; and expect some wake-ups with nothing to poll.
 */
public final class CompletionChannel extends Resource {
    // A sleeping loop calls these at every wake-up.
    private static final DataPath GET_EVENT = DataPath.at(Function.IBV_GET_CQ_EVENT.address(), false);
    private static final DataPath ACK_EVENTS = DataPath.at(Function.IBV_ACK_CQ_EVENTS.address(), false);

    private final Device device;
    private final int descriptor;

    private final Object lock = new Object();
    private final List<CompletionQueue> queues = new ArrayList<>();
    private final MemorySegment callState = Downcall.newState();
    /** Where {@code ibv_get_cq_event} puts the queue and its context. */
    private final MemorySegment results = Arena.ofAuto().allocate(JAVA_LONG, 2);

    CompletionChannel(Device device, long handle) {
        super(handle);
        this.device = device;
        this.descriptor = IbvCompChannel.FD.get(handle);
        FileDescriptors.makeNonBlocking(descriptor);
    }

    /** Makes a completion queue of at least this many entries that notifies this channel. */
    public CompletionQueue createCompletionQueue(int entries) {
        return createCompletionQueue(entries, 0);
    }

    /** The same, with its interrupts on one of the {@link Device#completionVectors}. */
    public CompletionQueue createCompletionQueue(int entries, int vector) {
        try (var _ = device.pin();
                var _ = pin()) {
            return device.createCompletionQueue(entries, this, vector);
        }
    }

    /** A descriptor that is readable while {@link #poll} has something. It stays this channel's: only wait on it. */
    public int descriptor() {
        try (var _ = pin()) {
            return descriptor;
        }
    }

    /** Takes and acknowledges one notification, and returns its queue, or null. Never waits for one. */
    public @Nullable CompletionQueue poll() {
        if (!tryPin()) {
            throw closedException();
        }
        try {
            synchronized (lock) {
                return nextNotified();
            }
        } finally {
            unpin();
        }
    }

    /** Waits for one notification, and returns its queue; null if the time runs out. */
    public @Nullable CompletionQueue await(Duration timeout) throws InterruptedException {
        return Waiting.await(this, descriptor, timeout, this::poll);
    }

    private @Nullable CompletionQueue nextNotified() {
        long out = results.address();
        while (GET_EVENT.call(handle, out, out + Long.BYTES) == 0 || tryAgainWithErrno(out)) {
            long notified = results.get(JAVA_LONG, 0);
            ACK_EVENTS.call(notified, 1, 0);
            for (int i = 0; i < queues.size(); i++) {
                if (queues.get(i).handle == notified) {
                    return queues.get(i);
                }
            }
        }
        return null;
    }

    /** Capturing errno allocates until C2 has compiled the caller, so it is done only to learn why a call failed. */
    private boolean tryAgainWithErrno(long out) {
        if ((int) Downcall.call(GET_EVENT.function(), callState, handle, out, out + Long.BYTES, 0, 0, 0) == 0) {
            return true;
        }
        int errno = Downcall.errno(callState);
        if (errno != Errno.EAGAIN.code()) {
            throw new VerbsException("ibv_get_cq_event", "", errno);
        }
        return false;
    }

    void add(CompletionQueue queue) {
        synchronized (lock) {
            queues.add(adopt(queue));
        }
    }

    void forget(CompletionQueue queue) {
        synchronized (lock) {
            queues.remove(queue);
        }
    }

    @Override
    void destroy() {
        Function.Result result = Calls.attempt(Function.IBV_DESTROY_COMP_CHANNEL, handle);
        if (Calls.failedWith(result, Errno.EBUSY)) {
            // After a device's removal the library still counts the queues that it could not destroy.
            Calls.call(Function.CLOSE, descriptor);
        } else {
            Calls.checkDestroyed(Function.IBV_DESTROY_COMP_CHANNEL, result);
        }
    }
}
