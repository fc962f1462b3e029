package io.farwire.internal.runtime.loop;

import io.farwire.internal.runtime.concurrent.MpscQueue;

/** An entry in a loop's queue. */
sealed class Task extends MpscQueue.Item permits CoalescingTask {
    private final Runnable action;

    Task(Runnable action) {
        this.action = action;
    }

    void run() {
        action.run();
    }
}
