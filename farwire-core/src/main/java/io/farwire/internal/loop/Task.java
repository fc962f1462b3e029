package io.farwire.internal.loop;

/** An entry in a loop's queue. */
sealed class Task extends Handoff.Item permits Signal {
    private final Runnable action;

    Task(Runnable action) {
        this.action = action;
    }

    void run() {
        action.run();
    }
}
