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
import java.util.function.Supplier;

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

    /** Gives a new link to {@code then}. Workers make all its parts, and in between the loop chooses its completion queue. */
    public void create(
            DeviceCalls calls,
            LinkContext context,
            DeviceCalls.Work<RdmaDevice> device,
            int port,
            RdmaLink.Maker maker,
            Link.Receiver receiver,
            Consumer<RdmaLink> then) {
        DeviceCalls.Continuation<QueuePairResources> makeQueues = resources -> {
            CompletionPoller poller = orRelease(
                    resources,
                    () -> RdmaLoopContext.of(context.loop())
                            .reserve(resources.device(), resources.config().completionEntries(), resources.scope()));
            calls.run(
                    () -> QueuePairQueues.make(resources, poller, maker),
                    queues -> then.accept(orRelease(resources, () -> open(resources, queues, context, receiver))),
                    _ -> resources.release());
        };
        calls.run(() -> provision(context, device.call(), port), makeQueues, QueuePairResources::release);
    }

    private RdmaLink open(
            QueuePairResources resources, QueuePairQueues queues, LinkContext context, Link.Receiver receiver) {
        RdmaLink link = new RdmaLink(resources, queues, context, receiver);
        link.attach(devices, pool, context);
        return link;
    }

    private static <T> T orRelease(QueuePairResources resources, Supplier<T> step) {
        try {
            return step.get();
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
                return register(scope, context, devices.open(device, port, scope), port);
            } catch (FarwireException | RuntimeException | Error failure) {
                scope.release();
                throw RdmaFailures.of(failure);
            }
        });
    }

    private QueuePairResources register(RefCountedScope scope, LinkContext context, OpenDevice device, int port)
            throws FarwireException {
        Port facts = device.describe(port);
        RetryPolicy retry = RetryPolicy.of(route, device.capabilities().info());
        QueuePairConfig config = QueuePairConfig.of(queuePairs, context.hello(), device.capabilities(), facts, retry);
        ConnectionMemlockQuota quota = new ConnectionMemlockQuota(
                devices.quota(),
                memlock.maxLockedPerConnection().orElse(Long.MAX_VALUE),
                context.loop(),
                context.counters());
        long queueBytes = config.queueBytes(devices.quota().pages());
        quota.charge(queueBytes, Need.ESSENTIAL);
        scope.onRelease(() -> quota.refund(queueBytes, Need.ESSENTIAL));

        Memory block = pool.takeZeroed(config.blockBytes());
        scope.onRelease(block::release);
        RegistrationCache registrations = device.sharedDomain();
        if (registrations != null) {
            quota.include(block.capacity(), scope);
        } else {
            registrations = device.newDomain(quota);
            scope.onRelease(registrations::release);
        }
        MemoryRegion region = registrations
                .registrationOf(block.slab())
                .establish(Need.ESSENTIAL)
                .registration();
        MemorySegment memory = block.base().asSlice(block.offset(), config.blockBytes());
        RefCountedScope offLoop = device.newScope();
        offLoop.onRelease(scope::release);
        return new QueuePairResources(offLoop, device, port, config, retry, quota, registrations, memory, region);
    }
}
