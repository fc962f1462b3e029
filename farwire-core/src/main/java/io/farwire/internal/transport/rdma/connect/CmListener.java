package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmId;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.link.OpenDevices;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A listening id of the connection manager. */
public final class CmListener implements Bootstrap.ServerEndpoint {
    /** A connect request. */
    record ConnectRequest(OpenDevices plant, CmIdHandle line, CmEvent request) implements Bootstrap.IncomingConnection {
        @Override
        public BootstrapLink admit(LinkContext context, Link.Receiver receiver) throws FarwireException {
            return CmServer.admit(plant, context, line, request, receiver);
        }

        @Override
        public @Nullable InetSocketAddress peer() {
            try {
                return line.query(CmId::remoteAddress);
            } catch (DeviceException gone) {
                return null;
            }
        }

        @Override
        public void discard() {
            Rejection.TURNED_AWAY.send(line, Hello.of(plant.config, Set.of(Transport.RDMA)));
            line.release();
        }
    }

    private final OpenDevices plant;
    private final CmIdHandle line;
    private final InetSocketAddress address;
    private boolean closed;

    private CmListener(OpenDevices plant, CmIdHandle line, InetSocketAddress address) {
        this.plant = plant;
        this.line = line;
        this.address = address;
    }

    public static CmListener bind(OpenDevices plant, InetSocketAddress address) throws FarwireException {
        if (address.isUnresolved()) {
            throw CmFailures.badAddress(address);
        }
        for (int portsTried = 1; ; portsTried++) {
            try {
                return listenOn(plant, address);
            } catch (DeviceException failure) {
                if (address.getPort() != 0 || !CmFailures.isWorthAnotherPort(failure, portsTried)) {
                    throw CmFailures.ofListening(address, failure);
                }
            } catch (OutOfMemoryError failure) {
                throw RdmaFailures.of(failure);
            }
        }
    }

    private static CmListener listenOn(OpenDevices plant, InetSocketAddress address) throws FarwireException {
        CmIdHandle line = plant.dispatcher().newLine();
        try {
            line.call(id -> id.listen(address, CmIdHandle.BACKLOG));
            return new CmListener(plant, line, line.query(CmId::localAddress));
        } catch (RuntimeException | Error failure) {
            line.release();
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

    void listen(EventLoop loop, Consumer<ConnectRequest> onCaller, Consumer<FarwireException> onBroken) {
        try {
            attend(loop, onCaller, onBroken);
        } catch (RuntimeException | OutOfMemoryError failure) {
            close();
            onBroken.accept(RdmaFailures.of(failure));
        }
    }

    private void attend(EventLoop loop, Consumer<ConnectRequest> onCaller, Consumer<FarwireException> onBroken) {
        line.deliverTo(loop, (event, subject) -> {
            if (event.kind() == CmEvent.Kind.CONNECT_REQUEST) {
                onCaller.accept(new ConnectRequest(plant, subject, event));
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
            line.release();
        }
    }
}
