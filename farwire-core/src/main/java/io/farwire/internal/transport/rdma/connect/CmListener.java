package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmId;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A listening id of the connection manager. */
public final class CmListener implements Bootstrap.ServerEndpoint {
    /** A connect request. */
    record ConnectRequest(ConnectionManager manager, CmIdHandle cmId, CmEvent event)
            implements Bootstrap.IncomingConnection {
        @Override
        public BootstrapLink admit(LinkContext context, Link.Receiver receiver) throws FarwireException {
            return manager.accept(context, cmId, event, receiver);
        }

        @Override
        public @Nullable InetSocketAddress peer() {
            try {
                return cmId.query(CmId::remoteAddress);
            } catch (DeviceException gone) {
                return null;
            }
        }

        @Override
        public void discard() {
            manager.reject(cmId);
        }
    }

    private final ConnectionManager manager;
    private final CmIdHandle cmId;
    private final InetSocketAddress address;
    private boolean closed;

    private CmListener(ConnectionManager manager, CmIdHandle cmId, InetSocketAddress address) {
        this.manager = manager;
        this.cmId = cmId;
        this.address = address;
    }

    public static CmListener bind(ConnectionManager manager, InetSocketAddress address) throws FarwireException {
        if (address.isUnresolved()) {
            throw CmFailures.badAddress(address);
        }
        for (int portsTried = 1; ; portsTried++) {
            try {
                return listenOn(manager, address);
            } catch (DeviceException failure) {
                if (address.getPort() != 0 || !CmFailures.isWorthAnotherPort(failure, portsTried)) {
                    throw CmFailures.ofListening(address, failure);
                }
            } catch (OutOfMemoryError failure) {
                throw RdmaFailures.of(failure);
            }
        }
    }

    private static CmListener listenOn(ConnectionManager manager, InetSocketAddress address) throws FarwireException {
        CmIdHandle cmId = manager.newId();
        try {
            cmId.call(id -> id.listen(address, CmIdHandle.BACKLOG));
            return new CmListener(manager, cmId, cmId.query(CmId::localAddress));
        } catch (RuntimeException | Error failure) {
            cmId.release();
            throw failure;
        }
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void open(
            EventLoop loop, Consumer<Bootstrap.IncomingConnection> onArrival, Consumer<FarwireException> onBroken) {
        listen(loop, onArrival::accept, onBroken);
    }

    void listen(EventLoop loop, Consumer<ConnectRequest> onRequest, Consumer<FarwireException> onBroken) {
        try {
            deliverRequests(loop, onRequest, onBroken);
        } catch (RuntimeException | OutOfMemoryError failure) {
            close();
            onBroken.accept(RdmaFailures.of(failure));
        }
    }

    private void deliverRequests(
            EventLoop loop, Consumer<ConnectRequest> onRequest, Consumer<FarwireException> onBroken) {
        cmId.deliverTo(loop, (event, subject) -> {
            if (event.kind() == CmEvent.Kind.CONNECT_REQUEST) {
                onRequest.accept(new ConnectRequest(manager, subject, event));
            } else if (event.kind() == CmEvent.Kind.DEVICE_REMOVED) {
                // The kernel's removal can wait for this id to be destroyed.
                close();
                onBroken.accept(RdmaFailures.deviceGone("with the address " + address.getHostString()));
            }
        });
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            cmId.release();
        }
    }
}
