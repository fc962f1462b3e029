package io.farwire.internal.runtime.loop;

import java.util.Arrays;

/** A loop's hot sources. */
final class HotPollables {
    /** So few cost less to poll than to arm and wake. */
    private static final int ALWAYS_HOT = 4;

    private Pollable[] sources = new Pollable[8];
    private int count;

    void heat(Pollable source) {
        if (!source.listed) {
            if (count == sources.length) {
                sources = Arrays.copyOf(sources, 2 * count);
            }
            source.listed = true;
            sources[count++] = source;
        }
        source.hot = true;
        source.busy = true;
    }

    boolean isEmpty() {
        return count == 0;
    }

    int poll() {
        int work = 0;
        for (int i = 0; i < count; i++) {
            Pollable source = sources[i];
            int done = source.hot ? poll(source) : 0;
            if (done > 0) {
                source.busy = true;
                work += done;
            }
        }
        return work;
    }

    /** A source that keeps failing must not starve the others, nor the timers that would end it. */
    private static int poll(Pollable source) {
        try {
            return source.poll();
        } catch (Throwable bug) {
            EventLoop.report(bug);
            return 1;
        }
    }

    /** Arms the sources that did nothing since the last sweep. */
    void sweep() {
        for (int i = 0; i < count; i++) {
            Pollable source = sources[i];
            if (count > ALWAYS_HOT && !source.busy) {
                arm(source);
            }
            source.busy = false;
        }
        dropCold();
    }

    /** Returns whether every source is now armed, so that the loop may sleep. */
    boolean armAll() {
        for (int i = 0; i < count; i++) {
            arm(sources[i]);
        }
        dropCold();
        return count == 0;
    }

    void armOne(Pollable source) {
        arm(source);
        dropCold();
    }

    private static void arm(Pollable source) {
        if (source.hot && source.arm()) {
            source.hot = false;
        }
    }

    private void dropCold() {
        int kept = 0;
        for (int i = 0; i < count; i++) {
            Pollable source = sources[i];
            source.listed = source.hot;
            if (source.hot) {
                sources[kept++] = source;
            }
        }
        Arrays.fill(sources, kept, count, null);
        count = kept;
    }
}
