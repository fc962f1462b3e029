package io.farwire.internal.runtime.loop;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Timers by deadline. Each knows its place, so cancelling one needs no search. */
final class TimerHeap {
    private final List<Timer> heap = new ArrayList<>();

    @Nullable
    Timer first() {
        return heap.isEmpty() ? null : heap.getFirst();
    }

    void add(Timer timer) {
        heap.add(timer);
        settle(timer, heap.size() - 1);
    }

    void remove(Timer timer) {
        Timer last = heap.removeLast();
        if (timer.index < heap.size()) {
            settle(last, timer.index);
        }
        timer.index = Timer.IDLE;
    }

    private void settle(Timer timer, int start) {
        int hole = start;
        while (hole > 0 && isBefore(timer, heap.get((hole - 1) / 2))) {
            hole = move((hole - 1) / 2, hole);
        }
        for (int child = 2 * hole + 1; child < heap.size(); child = 2 * hole + 1) {
            if (child + 1 < heap.size() && isBefore(heap.get(child + 1), heap.get(child))) {
                child++;
            }
            if (!isBefore(heap.get(child), timer)) {
                break;
            }
            hole = move(child, hole);
        }
        put(timer, hole);
    }

    private int move(int from, int to) {
        put(heap.get(from), to);
        return from;
    }

    private void put(Timer timer, int index) {
        heap.set(index, timer);
        timer.index = index;
    }

    private static boolean isBefore(Timer one, Timer other) {
        return one.deadline - other.deadline < 0;
    }
}
