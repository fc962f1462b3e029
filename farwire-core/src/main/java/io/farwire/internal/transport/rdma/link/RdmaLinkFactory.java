package io.farwire.internal.transport.rdma.link;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.config.MemlockSettings;
import io.farwire.internal.runtime.config.QueuePairSettings;
import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.rdma.datapath.Floor;
import io.farwire.internal.transport.rdma.datapath.QueuePairConfig;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.memory.BlockLocker;
import io.farwire.internal.transport.rdma.memory.ConnectionMemlockQuota;
import io.farwire.internal.transport.rdma.memory.LinkBlock;
import io.farwire.internal.transport.rdma.memory.MemlockQuota.Need;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;
import io.farwire.internal.transport.rdma.route.RetryPolicy;
import java.time.Duration;
import java.util.function.Consumer;

/** Makes a node's links, each with its memory registered and its receives posted. Any thread may use it. */
public final class RdmaLinkFactory {

    private static final Duration WAIT_FOR_MEMORY = Duration.ofMillis(100);
    private static final int MOST_WAITS = 100;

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
            QueuePairMaker maker,
            Link.Receiver receiver,
            Consumer<RdmaLink> then) {
        new Creation(calls, context, () -> provision(context, device.call(), port), maker, receiver, then).start();
    }

    private final class Creation {
        private final DeviceCalls calls;
        private final LinkContext context;
        private final DeviceCalls.Work<QueuePairResources> provision;
        private final QueuePairMaker maker;
        private final Link.Receiver receiver;
        private final Consumer<RdmaLink> then;
        private int waits;

        Creation(
                DeviceCalls calls,
                LinkContext context,
                DeviceCalls.Work<QueuePairResources> provision,
                QueuePairMaker maker,
                Link.Receiver receiver,
                Consumer<RdmaLink> then) {
            this.calls = calls;
            this.context = context;
            this.provision = provision;
            this.maker = maker;
            this.receiver = receiver;
            this.then = then;
        }

        void start() {
            calls.run(
                    new RefCountedScope(), provision, this::makeQueues, QueuePairResources::release, this::waitOrFail);
        }

        private void makeQueues(QueuePairResources resources) {
            try {
                CompletionPoller poller = RdmaLoopContext.of(context.loop())
                        .reserve(resources.device(), resources.config().completionEntries(), resources.scope());
                calls.run(
                        new RefCountedScope(),
                        () -> QueuePairQueues.make(resources, poller, maker),
                        queues -> then.accept(open(resources, queues)),
                        _ -> resources.release(),
                        this::waitOrFail);
            } catch (RuntimeException | Error failure) {
                resources.release();
                throw failure;
            }
        }

        private RdmaLink open(QueuePairResources resources, QueuePairQueues queues) {
            try {
                return new RdmaLink(resources, queues, devices, pool, context, receiver);
            } catch (RuntimeException | Error failure) {
                resources.release();
                throw failure;
            }
        }

        /** A link is at its largest when it is new, so a burst of them can find no memory although all would fit. */
        private void waitOrFail(FarwireException failure) {
            if (failure.code() == FarwireException.Code.NO_MEMORY
                    && devices.quota().expectsRefund()
                    && waits++ < MOST_WAITS) {
                calls.runAfter(WAIT_FOR_MEMORY, this::start);
            } else {
                calls.fail(failure);
            }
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
        QueuePairConfig config = QueuePairConfig.of(
                queuePairs,
                context.hello(),
                device.capabilities(),
                facts,
                retry,
                devices.quota().isCrowded());
        ConnectionMemlockQuota quota = new ConnectionMemlockQuota(
                devices.quota(),
                memlock.maxLockedPerConnection().orElse(Long.MAX_VALUE),
                context.loop(),
                context.counters());
        long queueBytes = config.queueBytes(devices.quota().pages());
        Runnable refund = () -> quota.refund(queueBytes, Need.ESSENTIAL);
        quota.charge(queueBytes, Need.ESSENTIAL);
        scope.onRelease(refund);

        RegistrationCache registrations = device.sharedDomain();
        boolean isShared = registrations != null;
        if (registrations == null) {
            registrations = scope.own(device.newDomain(quota), RegistrationCache::release);
        }
        BlockLocker locker = new BlockLocker(registrations, isShared, quota, devices.quota());
        BlockLocker.Locked page =
                scope.own(locker.lock(pool.takeToLock(config.floorBytes()), false), BlockLocker.Locked::close);
        Floor floor = new Floor(
                page.block().base().asSlice(page.block().offset(), config.floorBytes()),
                page.region().localKey());
        LinkBlock receiveBlock =
                scope.own(new LinkBlock(config.receiveBytes(), pool, locker, devices.quota()), LinkBlock::close);
        LinkBlock sendBlock =
                scope.own(new LinkBlock(config.ringBytes(), pool, locker, devices.quota()), LinkBlock::close);
        devices.quota().onNewLink();
        RefCountedScope offLoop = device.newScope();
        offLoop.onRelease(scope::release);
        return new QueuePairResources(
                offLoop,
                device,
                port,
                config,
                retry,
                quota,
                registrations,
                floor,
                page.region(),
                receiveBlock,
                sendBlock);
    }
}
