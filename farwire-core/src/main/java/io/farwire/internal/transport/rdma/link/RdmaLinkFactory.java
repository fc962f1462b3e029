package io.farwire.internal.transport.rdma.link;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.config.MemlockSettings;
import io.farwire.internal.runtime.config.QueuePairSettings;
import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.rdma.datapath.QueuePairConfig;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.memory.ConnectionMemlockQuota;
import io.farwire.internal.transport.rdma.memory.MemlockQuota.Need;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;
import io.farwire.internal.transport.rdma.route.RetryPolicy;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;

/** Makes a node's links, each with its memory registered and its receives posted. Any thread may use it. */
public final class RdmaLinkFactory {

    private final OpenDevices devices;
    private final MemoryPool pool;
    private final QueuePairSettings queuePairs;
    private final RouteSettings route;
    private final MemlockSettings memlock;

    public RdmaLinkFactory(
            OpenDevices devices,
            MemoryPool pool,
            QueuePairSettings queuePairs,
            RouteSettings route,
            MemlockSettings memlock) {
        this.devices = devices;
        this.pool = pool;
        this.queuePairs = queuePairs;
        this.route = route;
        this.memlock = memlock;
    }

    /** As {@link OpenDevices#newCalls}. */
    public DeviceCalls newCalls(EventLoop loop, Consumer<FarwireException> onFailure) {
        return devices.newCalls(loop, onFailure);
    }

    /** Registers on a worker, and then makes the queue pair and gives the link to {@code then} on the loop. */
    public void create(
            DeviceCalls calls,
            LinkContext context,
            DeviceCalls.Work<RdmaDevice> device,
            int port,
            RdmaLink.Maker maker,
            Link.Receiver receiver,
            Consumer<RdmaLink> then) {
        calls.run(
                () -> provision(context, device.call(), port),
                resources -> then.accept(open(resources, context, maker, receiver)),
                QueuePairResources::release);
    }

    /** Takes over the resources, even if it throws. */
    private RdmaLink open(
            QueuePairResources resources, LinkContext context, RdmaLink.Maker maker, Link.Receiver receiver) {
        try {
            RdmaLink link = new RdmaLink(resources, context, maker, receiver);
            link.attach(devices);
            return link;
        } catch (RuntimeException | Error failure) {
            resources.release();
            throw failure;
        }
    }

    private QueuePairResources provision(LinkContext context, RdmaDevice device, int port) throws FarwireException {
        devices.keepTimeBy(context.loop());
        return devices.quota().trimmingIfShort(() -> {
            RefCountedScope scope = new RefCountedScope();
            try {
                return register(scope, context, devices.open(device, scope), port);
            } catch (FarwireException | RuntimeException | Error failure) {
                scope.release();
                throw RdmaFailures.of(failure);
            }
        });
    }

    private QueuePairResources register(RefCountedScope scope, LinkContext context, OpenDevice device, int port)
            throws FarwireException {
        Port facts = device.describe(port);
        RetryPolicy retry = RetryPolicy.of(route, device.capabilities());
        QueuePairConfig config = QueuePairConfig.of(queuePairs, context.hello(), device.capabilities(), facts, retry);
        ConnectionMemlockQuota quota = new ConnectionMemlockQuota(
                devices.quota(),
                memlock.maxLockedPerConnection().orElse(Long.MAX_VALUE),
                context.loop(),
                context.counters());
        quota.charge(config.queueBytes(), Need.ESSENTIAL);
        scope.onRelease(() -> quota.refund(config.queueBytes(), Need.ESSENTIAL));

        Memory block = pool.takeZeroed(config.blockBytes());
        scope.onRelease(block::release);
        RegistrationCache registrations = device.sharedDomain();
        if (registrations != null) {
            quota.include(block.capacity(), scope);
        } else {
            registrations = device.newDomain(quota);
            scope.onRelease(registrations::releaseOwn);
        }
        MemoryRegion region = registrations
                .registrationOf(block.slab())
                .establish(Need.ESSENTIAL)
                .registration();
        MemorySegment memory = block.base().asSlice(block.offset(), config.blockBytes());
        return new QueuePairResources(scope, device, port, config, retry, quota, registrations, memory, region);
    }
}
