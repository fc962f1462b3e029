package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.link.OpenDevices;
import io.farwire.internal.transport.rdma.link.RdmaLinkFactory;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Connects and listens through the RDMA connection manager, whose channel it opens when first needed. Any thread. */
public final class ConnectionManager {

    private final Fabric fabric;
    private final OpenDevices devices;
    private final RdmaLinkFactory links;
    private final RouteSettings route;
    private final Duration connectTimeout;
    private final Hello usualHello;
    private @Nullable CmEventDispatcher dispatcher;

    /** @param usualHello what a peer is told when it is turned away before it has a handshake */
    public ConnectionManager(
            Fabric fabric,
            OpenDevices devices,
            RdmaLinkFactory links,
            RouteSettings route,
            Duration connectTimeout,
            Hello usualHello) {
        this.fabric = fabric;
        this.devices = devices;
        this.links = links;
        this.route = route;
        this.connectTimeout = connectTimeout;
        this.usualHello = usualHello;
    }

    /** Starts to connect, on the loop's thread. */
    public CmClient connect(
            LinkContext context, @Nullable InetSocketAddress source, InetSocketAddress target, Link.Receiver receiver)
            throws FarwireException {
        if (target.isUnresolved() || target.getPort() == 0) {
            throw CmFailures.badAddress(target);
        }
        CmClient client =
                new CmClient(links, route, connectTimeout, () -> newId(false), context, source, target, receiver);
        client.begin();
        return client;
    }

    public CmListener bind(InetSocketAddress address) throws FarwireException {
        return CmListener.bind(this, address);
    }

    /** Takes over the id of a connect request, even if it throws. */
    CmServer accept(LinkContext context, CmIdHandle id, CmEvent request, Link.Receiver receiver)
            throws FarwireException {
        CmServer server;
        try {
            Hello.decodeFrame(request.privateData());
            server = new CmServer(links, route.trafficClass(), connectTimeout, context, request, receiver);
        } catch (FarwireException incompatible) {
            Rejection.INCOMPATIBLE.send(id, context.hello());
            id.release();
            throw incompatible;
        } catch (OutOfMemoryError full) {
            Rejection.FAILED.send(id, context.hello());
            id.release();
            throw full;
        }
        try {
            server.begin(id);
            return server;
        } catch (RuntimeException | Error failure) {
            server.close();
            throw RdmaFailures.of(failure);
        }
    }

    /** As {@link OpenDevices#newCalls}. */
    DeviceCalls newCalls(EventLoop loop, Consumer<FarwireException> onFailure) {
        return links.newCalls(loop, onFailure);
    }

    /** Takes over the id of a connect request. */
    void reject(CmIdHandle id) {
        Rejection.TURNED_AWAY.send(id, usualHello);
        id.release();
    }

    /** The first call loads libraries, so it is not for a loop. */
    CmIdHandle newId(boolean listens) throws FarwireException {
        Optional<String> reason;
        try {
            reason = fabric.whyUnavailable();
        } catch (DeviceException shortage) {
            throw RdmaFailures.of(shortage);
        }
        if (reason.isPresent()) {
            throw new FarwireException(Code.TRANSPORT_UNAVAILABLE, reason.get());
        }
        RefCountedScope transport = devices.retain();
        try {
            return dispatcher(transport).newId(listens);
        } finally {
            transport.release();
        }
    }

    private synchronized CmEventDispatcher dispatcher(RefCountedScope transport) throws FarwireException {
        if (dispatcher == null) {
            try {
                dispatcher = new CmEventDispatcher(fabric.openChannel(), transport, devices.workers());
            } catch (RuntimeException | OutOfMemoryError failure) {
                throw RdmaFailures.isShortage(failure)
                        ? RdmaFailures.of(failure)
                        : new FarwireException(
                                Code.TRANSPORT_UNAVAILABLE, String.valueOf(failure.getMessage()), failure);
            }
        }
        return dispatcher;
    }

    Executor workers() {
        return devices.workers();
    }
}
