package io.farwire.sim;

import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;

/** The virtual clock, and what is due when. Hardware may act in the middle of software's step, but not the reverse. */
final class VirtualClock {
    private static final long START_NANOS = 1_000_000_000L;
    private static final long RACE_NANOS = 5_000;

    private record Step(long time, long order, Runnable action) implements Comparable<Step> {
        @Override
        public int compareTo(Step other) {
            return time != other.time ? Long.compare(time, other.time) : Long.compare(order, other.order);
        }
    }

    private final PriorityQueue<Step> hardware = new PriorityQueue<>();
    private final PriorityQueue<Step> software = new PriorityQueue<>();
    private final SeededRandom dice;
    private long now = START_NANOS;
    private long order;

    VirtualClock(SeededRandom dice) {
        this.dice = dice;
    }

    long now() {
        return now;
    }

    long elapsed() {
        return now - START_NANOS;
    }

    boolean isEmpty() {
        return hardware.isEmpty() && software.isEmpty();
    }

    /** The action must not call the code under test. */
    void hardware(long delayNanos, Runnable action) {
        hardware.add(new Step(now + delayNanos, order++, action));
    }

    void software(long delayNanos, Runnable action) {
        software.add(new Step(now + delayNanos, order++, action));
    }

    boolean runNext(long deadline) {
        boolean hardwareFirst =
                software.isEmpty() || (!hardware.isEmpty() && hardware.peek().compareTo(software.peek()) < 0);
        return runNext(hardwareFirst ? hardware : software, deadline);
    }

    /** Sometimes lets the cards get ahead, as they do between any two instructions of a real program. */
    void race() {
        if (!hardware.isEmpty() && !dice.isSteady() && dice.oneIn(3)) {
            long deadline = now + RACE_NANOS;
            int steps = 1 + dice.below(6);
            while (steps > 0 && runNext(hardware, deadline)) {
                steps--;
            }
        }
    }

    /** Lets only the cards work, until the condition holds or the time is up. */
    void runHardwareUntil(BooleanSupplier condition, long nanos) {
        long deadline = now + nanos;
        while (!condition.getAsBoolean() && runNext(hardware, deadline)) {
            // Each round takes one step.
        }
    }

    void advanceTo(long time) {
        now = Math.max(now, time);
    }

    private boolean runNext(PriorityQueue<Step> queue, long deadline) {
        Step next = queue.peek();
        if (next == null || next.time > deadline) {
            return false;
        }
        queue.remove();
        advanceTo(next.time);
        next.action.run();
        return true;
    }
}
