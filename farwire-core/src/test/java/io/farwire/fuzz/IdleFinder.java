package io.farwire.fuzz;

import io.farwire.Transport;
import io.farwire.internal.delivery.PathFinder;
import java.lang.foreign.MemorySegment;

/** Lets a connection outlive its paths, and never finds it another. */
public final class IdleFinder implements PathFinder {
    public int demands;

    public IdleFinder() {}

    @Override
    public void start(Paths paths) {}

    @Override
    public void onFrame(int path, int tag, MemorySegment memory, long offset, int length) {}

    @Override
    public void onPathEnded(int path, Transport transport) {}

    @Override
    public void onDemand() {
        demands++;
    }

    @Override
    public void onSilence() {}

    @Override
    public void cancel(int path) {}

    @Override
    public void close() {}
}
