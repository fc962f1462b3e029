package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.POLLIN;

import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.SystemStructs.PollFd;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Blocking waits, built on a non-blocking poll and a file descriptor. */
final class Waiting {
    /**
     * Nothing can wake poll(2) from Java, so it sleeps this long at most before looking for a close or an interrupt.
     */
    private static final long SLICE_MILLIS = 50;

    private Waiting() {}

    static <T> @Nullable T await(Resource source, int descriptor, Duration timeout, Supplier<@Nullable T> poll)
            throws InterruptedException {
        long start = System.nanoTime();
        long limit = Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
        while (true) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            T event = poll.get();
            long left = limit - (System.nanoTime() - start);
            if (event != null || left <= 0) {
                return event;
            }
            sleep(source, descriptor, Math.min(SLICE_MILLIS, Math.ceilDiv(left, 1_000_000)));
        }
    }

    private static void sleep(Resource source, int descriptor, long millis) {
        try (var _ = source.pin();
                Arena arena = Arena.ofConfined()) {
            long entry = PollFd.TYPE.allocate(arena);
            PollFd.FD.set(entry, descriptor);
            PollFd.EVENTS.set(entry, POLLIN);
            Function.Result result = Calls.attempt(Function.POLL, entry, 1, millis);
            if (!Calls.failedWith(result, Errno.EINTR)) {
                Calls.check(Function.POLL, "", result);
            }
        }
    }
}
