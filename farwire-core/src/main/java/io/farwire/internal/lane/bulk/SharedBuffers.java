package io.farwire.internal.lane.bulk;

import io.farwire.Buffer;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Slab;
import io.farwire.internal.transport.BufferAreas;
import org.jspecify.annotations.Nullable;

/** Takes one connection's large buffers from the area that its peer can map, where there is one. Any thread may use it. */
public final class SharedBuffers {
    /** Anything smaller fits one frame, which is one copy too. */
    private static final int LEAST_BYTES = 64 * 1024 + 1;

    private final BufferAreas areas;
    private final MemoryPool pool;

    private volatile @Nullable Area area;
    private boolean hasEnded;

    public SharedBuffers(BufferAreas areas, MemoryPool pool) {
        this.areas = areas;
        this.pool = pool;
    }

    /** As {@link io.farwire.Connection#buffer}. */
    public Buffer take(long size) {
        Area mapped = size >= LEAST_BYTES && size <= BufferAreas.BYTES ? map() : null;
        Memory block = mapped == null ? null : mapped.take((int) size);
        return block == null ? pool.buffer(size) : new BufferHandle(block, block.offset(), size, true);
    }

    private synchronized @Nullable Area map() {
        if (area == null && !hasEnded) {
            BufferAreas.Mapped mapped = areas.map();
            area = mapped == null ? null : new Area(mapped);
        }
        return area;
    }

    /** Whether the peer can copy this payload from where it lies. */
    @SuppressWarnings("ReferenceEquality")
    boolean holds(GatherList payload) {
        Area mapped = area;
        return mapped != null && payload.count() == 1 && payload.memory(0).slab() == mapped.slab;
    }

    /** Gives the area's pages back once it has been empty for a beat. Returns false if the next beat must not be put off. */
    public boolean onBeat() {
        Area mapped = area;
        return mapped == null || mapped.trimIfQuiet();
    }

    /** The buffers that the application still holds keep the area. */
    public synchronized void end() {
        hasEnded = true;
        if (area != null) {
            area.end();
            area = null;
        }
    }

    private final class Area {
        final Slab slab;

        private final BufferAreas.Mapped mapped;
        private final ExtentAllocator space = new ExtentAllocator(BufferAreas.BYTES, BufferAreas.BYTES / LEAST_BYTES);

        private int blocks;

        /** Pages up to here may be resident, and are reserved in the budget. */
        private int touchedBytes;

        private boolean usedThisBeat;
        private boolean isTrimming;
        private boolean isEnding;

        Area(BufferAreas.Mapped mapped) {
            this.mapped = mapped;
            slab = pool.wrap(mapped.own());
        }

        synchronized @Nullable Memory take(int size) {
            int bytes = Math.ceilDiv(size, MemoryPool.PAGE_BYTES) * MemoryPool.PAGE_BYTES;
            int start = isTrimming || isEnding ? ExtentAllocator.NO_HOLE : space.allocate(bytes, MemoryPool.PAGE_BYTES);
            if (start == ExtentAllocator.NO_HOLE) {
                return null;
            }
            Memory block = null;
            try {
                block = tryTouch(start + bytes) ? newBlock(start, bytes) : null;
                return block;
            } finally {
                if (block == null) {
                    space.free(start, bytes);
                }
            }
        }

        private boolean tryTouch(int end) {
            if (end > touchedBytes && !pool.budget().tryReserveArena(end - touchedBytes)) {
                return false;
            }
            touchedBytes = Math.max(touchedBytes, end);
            return true;
        }

        private Memory newBlock(int start, int bytes) {
            Memory block = new Memory(slab, start, bytes) {
                @Override
                protected void recycle() {
                    free(start, bytes);
                }
            };
            blocks++;
            return block;
        }

        private synchronized void free(int start, int bytes) {
            space.free(start, bytes);
            blocks--;
            usedThisBeat = true;
            closeIfUnused();
        }

        synchronized boolean trimIfQuiet() {
            if (blocks > 0 || touchedBytes == 0 || isTrimming) {
                return true;
            }
            if (usedThisBeat) {
                usedThisBeat = false;
                return false;
            }
            isTrimming = true;
            try {
                mapped.discard(touchedBytes, this::onTrimmed);
            } catch (OutOfMemoryError _) {
                isTrimming = false;
            }
            return true;
        }

        private synchronized void onTrimmed() {
            isTrimming = false;
            forgetPages();
            closeIfUnused();
        }

        synchronized void end() {
            isEnding = true;
            closeIfUnused();
        }

        private void closeIfUnused() {
            if (isEnding && blocks == 0 && !isTrimming) {
                forgetPages();
                mapped.close();
            }
        }

        private void forgetPages() {
            pool.budget().releaseArena(touchedBytes);
            touchedBytes = 0;
        }
    }
}
