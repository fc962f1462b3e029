package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.concurrent.Executor;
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
                return cmId.id().remoteAddress();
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

    private final InetSocketAddress address;
    /** Null while a worker binds the address again. */
    private @Nullable CmIdHandle cmId;

    private @Nullable DeviceCalls rebinding;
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
        CmIdHandle cmId = manager.newId(true);
        try {
            cmId.id().listen(address, CmIdHandle.BACKLOG);
            return new CmListener(manager, cmId, cmId.id().localAddress());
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
        Objects.requireNonNull(cmId).deliverTo(loop, (event, subject) -> {
            if (closed) {
                // A worker has yet to close the id.
                if (event.kind() == CmEvent.Kind.CONNECT_REQUEST) {
                    manager.reject(subject);
                }
            } else if (event.kind() == CmEvent.Kind.CONNECT_REQUEST) {
                report(subject, event, onRequest);
            } else if (event.kind() == CmEvent.Kind.DEVICE_REMOVED) {
                // The kernel's removal can wait for this id to be destroyed.
                close();
                onBroken.accept(RdmaFailures.deviceGone("with the address " + address.getHostString()));
            } else if (event.kind() == CmEvent.Kind.ADDRESS_MOVED) {
                rebind(loop, onRequest, onBroken);
            }
        });
    }

    private void report(CmIdHandle subject, CmEvent event, Consumer<ConnectRequest> onRequest) {
        ConnectRequest request;
        try {
            request = new ConnectRequest(manager, subject, event);
        } catch (OutOfMemoryError _) {
            manager.reject(subject);
            return;
        }
        onRequest.accept(request);
    }

    /** The id is tied to the card that had the address. It has to be closed before a new one can have the port. */
    private void rebind(EventLoop loop, Consumer<ConnectRequest> onRequest, Consumer<FarwireException> onBroken) {
        CmIdHandle old = cmId;
        if (old == null || closed) {
            return;
        }
        rebinding = manager.newCalls(loop, failure -> {
            close();
            onBroken.accept(failure);
        });
        rebinding.run(
                () -> {
                    old.release();
                    return bind(manager, address);
                },
                moved -> {
                    cmId = moved.cmId;
                    listen(loop, onRequest, onBroken);
                },
                CmListener::close);
        cmId = null;
    }

    @Override
    public void close() {
        close(Runnable::run);
    }

    /** For one whose port nobody will ask for again. On iWARP the card takes part in closing it. */
    void closeOffLoop() {
        close(manager.workers());
    }

    private void close(Executor executor) {
        if (!closed) {
            closed = true;
            if (rebinding != null) {
                rebinding.cancel();
            }
            if (cmId != null) {
                RefCountedScope.quietlyOn(executor, cmId::release);
            }
        }
    }
}
