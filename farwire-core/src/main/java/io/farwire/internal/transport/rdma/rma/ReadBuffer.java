package io.farwire.internal.transport.rdma.rma;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.RemoteAccess.Registration;
import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.memory.ChargedRegion;
import io.farwire.internal.transport.rdma.memory.MemlockQuota;
import io.farwire.internal.transport.rdma.memory.MemlockQuota.Need;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Where READs land on a card that has the peer write their answers under the sink's key. Such a key to the application's memory
 * would have to be made and ended for each READ, which costs more than copying from here. It is a ring, made on first need.
 */
public final class ReadBuffer {
    private static final long REST_NANOS = 1_000_000_000;
    private static final int RIGHTS = AccessFlags.LOCAL_WRITE | AccessFlags.REMOTE_WRITE | AccessFlags.RELAXED_ORDERING;

    private record Ring(Memory block, ChargedRegion region) {
        void close() {
            region.close();
            block.release();
        }
    }

    private final int size;
    private final MemoryPool pool;
    private final RegistrationCache registrations;
    private final MemlockQuota quota;
    private final DeviceCalls deviceCalls;
    private final LongSupplier clock;
    private final Runnable onSettled;
    private final Counters counters;
    private @Nullable Ring ring;
    private boolean pending;
    private long restsUntil;
    /** How many bytes have ever been reserved, and how many of those delivered. */
    private long head;

    private long tail;

    public ReadBuffer(
            int size,
            MemoryPool pool,
            RegistrationCache registrations,
            MemlockQuota quota,
            DeviceCalls deviceCalls,
            LongSupplier clock,
            Runnable onSettled,
            Counters counters) {
        this.size = size;
        this.pool = pool;
        this.registrations = registrations;
        this.quota = quota;
        this.deviceCalls = deviceCalls;
        this.clock = clock;
        this.onSettled = onSettled;
        this.counters = counters;
        restsUntil = clock.getAsLong();
    }

    /** As {@link RemoteAccess#register}. */
    Registration prepare() {
        if (ring != null) {
            return Registration.READY;
        }
        if (!pending && clock.getAsLong() - restsUntil >= 0 && quota.hasSpace(size, Need.OPTIONAL)) {
            RefCountedScope domain = new RefCountedScope();
            registrations.keepFor(domain);
            deviceCalls.run(domain, this::make, this::settle, Ring::close, _ -> settle(null));
            pending = true;
        }
        return pending ? Registration.PENDING : Registration.REFUSED;
    }

    /** Zeroed, as a peer could complete a READ without writing its answer. */
    private Ring make() throws FarwireException {
        Memory block = pool.takeZeroed(size);
        try {
            return new Ring(
                    block,
                    registrations.lock(block.base().asSlice(block.offset(), size), RIGHTS, quota, Need.OPTIONAL));
        } catch (FarwireException | RuntimeException | Error failure) {
            block.release();
            throw failure;
        }
    }

    private void settle(@Nullable Ring made) {
        ring = made;
        pending = false;
        restsUntil = clock.getAsLong() + REST_NANOS;
        onSettled.run();
    }

    /** The most that the next READ may fetch, which is zero while the ring is full. Several READs share it, so that the link stays busy. */
    int space() {
        return (int) Math.min(size / 4, Math.min(size - (head - tail), size - head % size));
    }

    /** Makes so many bytes the sink of the READ that was staged last. */
    void reserve(QueuePair queuePair, int bytes) {
        Ring ready = Objects.requireNonNull(ring);
        queuePair.gather(
                ready.block.base().address() + ready.block.offset() + head % size,
                bytes,
                ready.region.registration().localKey());
        head += bytes;
    }

    /** Copies the answer to the oldest READ to where it was meant for. */
    void deliver(GatherList target, long position, int bytes) {
        Memory block = Objects.requireNonNull(ring).block;
        target.write(position, block.base(), block.offset() + tail % size, bytes);
        tail += bytes;
        counters.add(Metric.BYTES_COPIED, bytes);
    }

    void handOver(RefCountedScope scope) {
        if (ring != null) {
            scope.onRelease(ring::close);
        }
    }
}
