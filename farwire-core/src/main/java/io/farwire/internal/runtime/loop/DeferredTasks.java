package io.farwire.internal.runtime.loop;

import java.util.Arrays;

/** The deferred tasks due at the end of a loop's iteration. */
final class DeferredTasks {
    private DeferredTask[] due = new DeferredTask[8];
    private int count;

    @SuppressWarnings("ReferenceEquality")
    void add(DeferredTask deferred) {
        if (deferred.due) {
            return;
        }
        if (count == due.length) {
            due = Arrays.copyOf(due, 2 * count);
        }
        deferred.due = true;
        // The same deferred task usually lands in the same place, and a skipped store skips the collector's barrier.
        if (due[count] != deferred) {
            due[count] = deferred;
        }
        count++;
    }

    boolean isEmpty() {
        return count == 0;
    }

    /** Takes a task back, unless another has been added since. Returns whether it did. */
    @SuppressWarnings("ReferenceEquality")
    boolean tryWithdraw(DeferredTask deferred) {
        if (count == 0 || due[count - 1] != deferred) {
            return false;
        }
        count--;
        deferred.due = false;
        return true;
    }

    /** Runs those due now. Any that they add wait for the next run, so that none can hold the loop. */
    int run() {
        int batch = count;
        for (int i = 0; i < batch; i++) {
            DeferredTask deferred = due[i];
            deferred.due = false;
            try {
                deferred.run();
            } catch (Throwable bug) {
                EventLoop.report(bug);
            }
        }
        count -= batch;
        if (count > 0) {
            System.arraycopy(due, batch, due, 0, count);
        }
        return batch;
    }

    /** Releases finished deferred tasks, which would otherwise keep closed connections on the heap. */
    void forgetFinished() {
        for (int i = count; i < due.length && due[i] != null; i++) {
            Arrays.fill(due, i, i + 1, null);
        }
    }
}
