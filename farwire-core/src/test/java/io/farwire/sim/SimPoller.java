package io.farwire.sim;

import io.farwire.internal.runtime.loop.Poller;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Waits on simulated descriptors. */
final class SimPoller implements Poller {
    LoopDriver driver;

    private final Simulation sim;
    private final List<Watcher> watchers = new ArrayList<>();
    private boolean woken;

    SimPoller(Simulation sim) {
        this.sim = sim;
    }

    @Override
    public int poll(long timeoutNanos) {
        if (timeoutNanos > 0 && !woken && !isReady()) {
            if (driver != null) {
                return driver.sleep(timeoutNanos);
            }
            sim.runUntil(() -> woken || isReady(), Duration.ofNanos(timeoutNanos));
        }
        woken = false;
        return isReady() ? runCallbacks() : 0;
    }

    boolean isWoken() {
        return woken;
    }

    boolean isReady() {
        for (Watcher watcher : watchers) {
            if (watcher.descriptor.isReadable()) {
                return true;
            }
        }
        return false;
    }

    private int runCallbacks() {
        Watcher[] all = watchers.toArray(Watcher[]::new);
        int first = sim.dice.below(all.length);
        int ready = 0;
        for (int i = 0; i < all.length; i++) {
            Watcher watcher = all[(first + i) % all.length];
            if (!watcher.closed && watcher.descriptor.isReadable()) {
                ready++;
                watcher.run();
            }
        }
        return ready;
    }

    void stir() {
        if (driver != null) {
            driver.stir();
        }
    }

    @Override
    public void wakeup() {
        woken = true;
        stir();
    }

    @Override
    public Watch watch(int number, Runnable onReadable) {
        sim.called(this);
        var watcher = new Watcher(sim.descriptor(number), onReadable);
        watcher.descriptor.watch(this);
        watchers.add(watcher);
        return watcher;
    }

    @Override
    public void close() {
        List.copyOf(watchers).forEach(Watcher::close);
    }

    private final class Watcher implements Watch {
        final Descriptor descriptor;
        final Runnable onReadable;
        boolean closed;

        Watcher(Descriptor descriptor, Runnable onReadable) {
            this.descriptor = descriptor;
            this.onReadable = onReadable;
        }

        void run() {
            try {
                onReadable.run();
            } catch (RuntimeException | AssertionError bug) {
                sim.audit.misuse("a descriptor's callback threw " + bug);
                throw bug;
            }
        }

        @Override
        public void close() {
            if (!closed) {
                closed = true;
                watchers.remove(this);
                descriptor.watchers.remove(SimPoller.this);
            }
        }
    }
}
