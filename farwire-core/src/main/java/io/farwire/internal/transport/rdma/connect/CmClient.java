package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmId;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.link.RdmaLink;
import io.farwire.internal.transport.rdma.link.RdmaLinkFactory;
import io.farwire.internal.transport.rdma.link.RdmaLoopContext;
import io.farwire.internal.transport.rdma.route.RetryPolicy;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The dialling end: resolves the address and the route, makes the queue pair, and connects. */
public final class CmClient extends CmLink {
    private static final int RESOLVE_MILLIS = 5000;

    private static final long FIRST_PROBE_NANOS = 100_000_000;
    private static final int MAX_PROBES = 8;

    private final RouteSettings route;
    private final DeviceCalls.Work<CmIdHandle> ids;
    private final @Nullable InetSocketAddress source;
    private final InetSocketAddress target;
    private int portsTried;
    private @Nullable RefCountedScope unanswered;

    CmClient(
            RdmaLinkFactory links,
            RouteSettings route,
            Duration connectTimeout,
            DeviceCalls.Work<CmIdHandle> ids,
            LinkContext context,
            @Nullable InetSocketAddress source,
            InetSocketAddress target,
            Receiver receiver) {
        super(links, connectTimeout, context, receiver);
        this.route = route;
        this.ids = ids;
        this.source = source;
        this.target = target;
    }

    void begin() {
        portsTried++;
        deviceCalls.run(this::resolve, this::adopt, CmIdHandle::release);
    }

    private CmIdHandle resolve() throws FarwireException {
        CmIdHandle cmId = ids.call();
        try {
            cmId.id().resolveAddress(source, target, RESOLVE_MILLIS);
            return cmId;
        } catch (DeviceException failure) {
            cmId.release();
            throw CmFailures.ofDialling(target, failure.errno(), failure);
        } catch (RuntimeException | Error failure) {
            cmId.release();
            throw failure;
        }
    }

    @Override
    void onSetUpEvent(CmEvent event) throws FarwireException {
        switch (event.kind()) {
            case ADDRESS_RESOLVED -> {
                CmId id = cmId().id();
                DeviceCalls.Call resolve = () -> resolveRoute(id);
                Runnable nothing = () -> {};
                deviceCalls.runHolding(holdForCommand(), resolve, nothing);
            }
            case ROUTE_RESOLVED -> build(this::connect);
            case ESTABLISHED -> {
                RdmaLink made = link();
                establish(event.privateData(), false);
                if (made.resources().config().isIwarp()) {
                    probeLater(made, 0);
                }
            }
            case ADDRESS_ERROR, ROUTE_ERROR, UNREACHABLE, CONNECT_ERROR, REJECTED, DISCONNECTED ->
                throw CmFailures.ofEvent(target, event);
            case CONNECT_REQUEST, DEVICE_REMOVED, ADDRESS_MOVED, OTHER -> {}
        }
    }

    /**
     * Soft-iWARP's listener answers a connect before it watches the socket for data. A packet that arrives in between
     * lies unread until something else follows it.
     */
    private void probeLater(RdmaLink made, int probes) {
        new Timer(context.loop(), () -> {
                    if (made.probeIfUnanswered() && probes < MAX_PROBES) {
                        probeLater(made, probes + 1);
                    }
                })
                .start(FIRST_PROBE_NANOS << probes);
    }

    /** It opens the device, and may ask a daemon. */
    private void resolveRoute(CmId id) throws FarwireException {
        try {
            RetryPolicy retry = RetryPolicy.of(route, id.card().info());
            id.tune(route.trafficClass(), retry.ackTimeout(), retry.retries());
            id.resolveRoute(RESOLVE_MILLIS);
        } catch (DeviceException failure) {
            throw CmFailures.ofDialling(target, failure.errno(), failure);
        }
    }

    private void connect(RdmaLink link) {
        CmIdHandle cmId = cmId();
        byte[] greeting = privateData();
        if (link.resources().config().isIwarp()) {
            // Destroying the queue pair would block until the peer answers, so a close leaves it until then.
            unanswered = link.resources().retain();
            RdmaLoopContext.of(context.loop()).keep(unanswered);
        }

        DeviceCalls.Continuation<Boolean> ifPortTaken = started -> {
            if (!started) {
                dropId();
                begin();
            }
        };
        DeviceCalls.Work<Boolean> connect = () -> connectOnWorker(cmId, greeting, link);
        Consumer<Boolean> ignore = _ -> {};
        Consumer<FarwireException> otherwise = this::giveUp;
        deviceCalls.run(holdForCommand(), connect, ifPortTaken, ignore, otherwise);
    }

    /** Returns false if another local port should be tried. */
    private boolean connectOnWorker(CmIdHandle cmId, byte[] greeting, RdmaLink link) throws FarwireException {
        try {
            cmId.id()
                    .connect(
                            greeting,
                            link.resources().config().initiatorDepth(),
                            link.resources().config().responderDepth(),
                            link.resources().retry().retries());
            return true;
        } catch (DeviceException failure) {
            context.loop().submit(this::onAnswer);
            if (CmFailures.isWorthAnotherPort(failure, portsTried)) {
                return false;
            }
            throw CmFailures.ofDialling(target, failure.errno(), failure);
        } catch (RuntimeException | Error failure) {
            context.loop().submit(this::onAnswer);
            throw failure;
        }
    }

    @Override
    void onAnswer() {
        if (unanswered != null) {
            RdmaLoopContext.of(context.loop()).release(unanswered);
            unanswered = null;
        }
    }

    @Override
    FarwireException timedOut() {
        return CmFailures.timedOut(target);
    }
}
