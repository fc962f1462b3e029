package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.CmEvent;
import io.farwire.internal.card.CmId;
import io.farwire.internal.link.FirstLink;
import io.farwire.internal.link.Link;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A listening id of the connection manager. */
final class CmDoor implements Meeting.Door {
    /** A connect request. */
    record Caller(Plant plant, Line line, CmEvent request) implements Meeting.Arrival {
        @Override
        public FirstLink admit(LinkContext context, Link.Receiver receiver) throws FarwireException {
            return CmServer.admit(plant, context, line, request, receiver);
        }

        @Override
        public @Nullable InetSocketAddress peer() {
            try {
                return line.ask(CmId::remoteAddress);
            } catch (CardException gone) {
                return null;
            }
        }

        @Override
        public void discard() {
            Rejection.TURNED_AWAY.send(line, Hello.of(plant.config, Set.of(Transport.RDMA)));
            line.release();
        }
    }

    private final Plant plant;
    private final Line line;
    private final InetSocketAddress address;
    private boolean closed;

    private CmDoor(Plant plant, Line line, InetSocketAddress address) {
        this.plant = plant;
        this.line = line;
        this.address = address;
    }

    static CmDoor bind(Plant plant, InetSocketAddress address) throws FarwireException {
        if (address.isUnresolved()) {
            throw CmFailures.badAddress(address);
        }
        for (int portsTried = 1; ; portsTried++) {
            try {
                return listenOn(plant, address);
            } catch (CardException failure) {
                if (address.getPort() != 0 || !CmFailures.isWorthAnotherPort(failure, portsTried)) {
                    throw CmFailures.ofListening(address, failure);
                }
            } catch (OutOfMemoryError failure) {
                throw Failures.of(failure);
            }
        }
    }

    private static CmDoor listenOn(Plant plant, InetSocketAddress address) throws FarwireException {
        Line line = plant.switchboard().newLine();
        try {
            line.tell(id -> id.listen(address, Line.BACKLOG));
            return new CmDoor(plant, line, line.ask(CmId::localAddress));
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
    public void open(EventLoop loop, Consumer<Meeting.Arrival> onArrival, Consumer<FarwireException> onBroken) {
        listen(loop, onArrival::accept, onBroken);
    }

    void listen(EventLoop loop, Consumer<Caller> onCaller, Consumer<FarwireException> onBroken) {
        try {
            attend(loop, onCaller, onBroken);
        } catch (RuntimeException | OutOfMemoryError failure) {
            close();
            onBroken.accept(Failures.of(failure));
        }
    }

    private void attend(EventLoop loop, Consumer<Caller> onCaller, Consumer<FarwireException> onBroken) {
        line.attend(loop, (event, subject) -> {
            if (event.kind() == CmEvent.Kind.CONNECT_REQUEST) {
                onCaller.accept(new Caller(plant, subject, event));
            } else if (event.kind() == CmEvent.Kind.DEVICE_REMOVED) {
                // The kernel's removal can wait for this id to be destroyed.
                close();
                onBroken.accept(Failures.deviceGone("with the address " + address.getHostString()));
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
