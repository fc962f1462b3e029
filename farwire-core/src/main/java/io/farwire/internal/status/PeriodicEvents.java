package io.farwire.internal.status;

import java.util.ArrayList;
import java.util.List;
import jdk.jfr.FlightRecorder;
import jdk.jfr.FlightRecorderListener;

/** Has Flight Recorder sample a node, from whenever a recording first starts. Until then it loads no event class, which is slow. */
public final class PeriodicEvents implements FlightRecorderListener, AutoCloseable {
    private final Inventory node;
    private final List<Runnable> hooks = new ArrayList<>();
    private boolean closed;

    private PeriodicEvents(Inventory node) {
        this.node = node;
    }

    /** Only where the module {@code jdk.jfr} is there. */
    public static PeriodicEvents start(Inventory node) {
        PeriodicEvents events = new PeriodicEvents(node);
        FlightRecorder.addListener(events);
        return events;
    }

    @Override
    public synchronized void recorderInitialized(FlightRecorder recorder) {
        if (!closed) {
            new StatusEvents(node).hooks().forEach((type, hook) -> {
                FlightRecorder.addPeriodicEvent(type, hook);
                hooks.add(hook);
            });
        }
    }

    @Override
    public void close() {
        // Not under our lock, which Flight Recorder takes while it holds its own.
        FlightRecorder.removeListener(this);
        synchronized (this) {
            closed = true;
            hooks.forEach(FlightRecorder::removePeriodicEvent);
            hooks.clear();
        }
    }
}
