package io.farwire.internal.transport.shm;

import io.farwire.internal.runtime.concurrent.RunOnce;
import io.farwire.internal.runtime.os.Mapping;
import io.farwire.internal.runtime.os.ResidentPages;
import io.farwire.internal.runtime.os.UnixSockets;
import io.farwire.internal.transport.BufferAreas;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The two areas that follow the rings in the file. Few connections use them, so they are mapped only on demand. */
final class ShmBufferAreas implements BufferAreas {
    private final ShmMapping shared;
    private final boolean isClient;
    private boolean hasEnded;

    ShmBufferAreas(ShmMapping shared, boolean isClient) {
        this.shared = shared;
        this.isClient = isClient;
    }

    @Override
    public synchronized @Nullable Mapped map() {
        Mapping whole = hasEnded ? null : shared.mapping().mapAgain(ShmMapping.fileBytes(shared.capacity()));
        if (whole == null) {
            return null;
        }
        try {
            return new MappedFile(whole, ShmMapping.ringBytes(shared.capacity()), isClient, shared.workers());
        } catch (OutOfMemoryError thrown) {
            BackgroundCloser.close(shared.workers(), UnixSockets.NONE, whole);
            throw thrown;
        }
    }

    /** Tells the peer, before any buffer that it may still be copying goes back to the application. */
    synchronized void end(MemorySegment outgoingRing) {
        hasEnded = true;
        Ring.raise(outgoingRing, Ring.WRITER_ENDED);
    }

    private static final class MappedFile implements Mapped {
        private final Executor workers;
        private final Runnable release;
        private final MemorySegment incomingRing;
        private final MemorySegment own;
        private final MemorySegment peers;

        @SuppressWarnings("restricted") // Only the scope changes.
        MappedFile(Mapping mapping, long ringBytes, boolean isClient, Executor workers) {
            this.workers = workers;
            Runnable once = new RunOnce(() -> BackgroundCloser.close(workers, UnixSockets.NONE, mapping));
            release = once;
            MemorySegment file = mapping.memory();
            incomingRing = ShmMapping.halfOf(!isClient, file.asSlice(0, ringBytes));
            peers = ShmMapping.halfOf(!isClient, file.asSlice(ringBytes));
            // Once a node has closed, only the collector can find a buffer that its application has dropped.
            own = ShmMapping.halfOf(isClient, file.asSlice(ringBytes)).reinterpret(Arena.ofAuto(), _ -> once.run());
        }

        @Override
        public MemorySegment own() {
            return own;
        }

        @Override
        public MemorySegment peers() {
            return peers;
        }

        @Override
        public boolean isPeerHolding() {
            VarHandle.acquireFence();
            return Ring.acquire(incomingRing, Ring.WRITER_ENDED) == 0;
        }

        @Override
        public boolean hasPeerDiscarded(long bytes) {
            return ResidentPages.areDiscarded(peers.asSlice(0, bytes));
        }

        @Override
        public void discard(int bytes, Runnable then) {
            workers.execute(() -> {
                try {
                    ResidentPages.discardShared(own.asSlice(0, bytes));
                } finally {
                    then.run();
                }
            });
        }

        @Override
        public void close() {
            release.run();
        }
    }
}
