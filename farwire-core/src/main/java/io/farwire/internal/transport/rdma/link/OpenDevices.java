package io.farwire.internal.transport.rdma.link;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Metric;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.config.MemlockSettings;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.RdmaProvider;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.memory.MemlockQuota.Need;
import io.farwire.internal.transport.rdma.memory.NodeMemlockQuota;
import io.farwire.internal.transport.rdma.memory.Pages;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import io.farwire.internal.transport.rdma.probe.CapabilityProbe;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The devices that a node has opened, and its quota of locked memory. Any thread may use it. */
public final class OpenDevices {

    private final Fabric fabric;
    private final MemoryPool pool;
    private final Executor workers;
    private final MemlockSettings settings;

    /** The fabric closes when this is released, which a worker that is still in a call can put off. */
    private final RefCountedScope scope = new RefCountedScope();

    private final Map<RdmaDevice, OpenDevice> open = new LinkedHashMap<>();
    /** Held while a device is probed, which no loop must wait for. */
    private final Object opening = new Object();

    private volatile LongSupplier clock = () -> 0;
    private volatile @Nullable NodeMemlockQuota quota;
    private boolean closed;

    public OpenDevices(Fabric fabric, MemoryPool pool, Executor workers, MemlockSettings settings) {
        this.fabric = fabric;
        this.pool = pool;
        this.workers = workers;
        this.settings = settings;
        scope.onRelease(fabric::close);
    }

    /** A node's loops share one clock, which is the only one that this transport reads. */
    void keepTimeBy(EventLoop loop) {
        clock = loop::nanoTime;
    }

    NodeMemlockQuota quota() {
        NodeMemlockQuota known = quota;
        return known != null ? known : openQuota();
    }

    private synchronized NodeMemlockQuota openQuota() {
        NodeMemlockQuota known = quota;
        if (known == null) {
            known = new NodeMemlockQuota(
                    settings.maxLocked().orElseGet(fabric::lockedMemoryLimit),
                    new Pages(fabric.pageBytes()),
                    pool,
                    () -> clock.getAsLong());
            quota = known;
        }
        return known;
    }

    public long lockedBytes() {
        NodeMemlockQuota known = quota;
        return known == null ? 0 : known.used();
    }

    /** As {@link RdmaProvider#lockLimit()}. */
    public Map<Metric, Long> lockLimit() {
        NodeMemlockQuota known = quota;
        return known == null
                ? Map.of()
                : Map.of(Metric.REGISTERED_LIMIT_BYTES, known.limit(), Metric.REGISTRATIONS_REFUSED, known.refusals());
    }

    public Executor workers() {
        return workers;
    }

    /** The way for one owner on this loop to make calls that block. */
    DeviceCalls newCalls(EventLoop loop, Consumer<FarwireException> onFailure) {
        return new DeviceCalls(workers, scope, loop, onFailure);
    }

    /** The scope that closes the fabric, with a reference for the caller. */
    public synchronized RefCountedScope retain() throws FarwireException {
        requireOpen();
        scope.retain();
        return scope;
    }

    /** The node's state for a device, which stays open until {@code user} is released. Only for a worker. */
    OpenDevice open(RdmaDevice device, int port, RefCountedScope user) throws FarwireException {
        // A device with no links has no loop watching it, and may have gone unnoticed with memory still charged.
        snapshot().forEach(OpenDevice::drainEvents);
        OpenDevice known = find(device, user);
        if (known != null) {
            return known;
        }
        synchronized (opening) {
            known = find(device, user);
            return known != null ? known : add(device, probe(device, port), user);
        }
    }

    private synchronized @Nullable OpenDevice find(RdmaDevice device, RefCountedScope user) throws FarwireException {
        requireOpen();
        if (device.isRemoved()) {
            throw RdmaFailures.deviceGone(device.name());
        }
        OpenDevice known = open.get(device);
        if (known != null) {
            known.keepFor(user);
        }
        return known;
    }

    private Capabilities probe(RdmaDevice device, int port) throws FarwireException {
        long locked = (long) CapabilityProbe.LOCKED_PAGES * quota().pages().bytes();
        RefCountedScope borrowed = new RefCountedScope();
        try {
            quota().charge(locked, Need.ESSENTIAL);
            borrowed.onRelease(() -> quota().refund(locked, Need.ESSENTIAL));
            Memory block = pool.take(CapabilityProbe.BYTES);
            borrowed.onRelease(block::release);
            return CapabilityProbe.run(
                    device,
                    OpenDevice.find(fabric, device, port),
                    block.base().asSlice(block.offset(), CapabilityProbe.BYTES));
        } finally {
            borrowed.release();
        }
    }

    private OpenDevice add(RdmaDevice device, Capabilities can, RefCountedScope user) throws FarwireException {
        OpenDevice added = new OpenDevice(
                device,
                can,
                workers,
                fabric,
                scope,
                settings,
                quota(),
                payer -> new RegistrationCache(device, can, payer, quota(), workers, settings.onDemandPaging(), scope),
                () -> retire(device));
        added.keepFor(user);
        synchronized (this) {
            if (closed) {
                added.release();
            }
            requireOpen();
            open.put(device, added);
        }
        return added;
    }

    /** What was made from the device is freed once its links have closed. */
    private void retire(RdmaDevice device) {
        OpenDevice retired;
        synchronized (this) {
            retired = open.remove(device);
        }
        if (retired != null) {
            retired.release();
        }
    }

    private synchronized List<OpenDevice> snapshot() {
        return List.copyOf(open.values());
    }

    private void requireOpen() throws FarwireException {
        if (closed) {
            throw new FarwireException(Code.CLOSED, "The node is closed.");
        }
    }

    public Map<String, Long> portCounters() {
        Map<String, Long> all = new TreeMap<>();
        snapshot().forEach(device -> device.portsInUse().forEach(port -> all.putAll(device.portCounters(port))));
        return all;
    }

    public void close() {
        List<RdmaDevice> devices;
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            devices = List.copyOf(open.keySet());
        }
        devices.forEach(this::retire);
        scope.release();
    }
}
