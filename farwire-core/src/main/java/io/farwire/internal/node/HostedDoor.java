package io.farwire.internal.node;

import io.farwire.FarwireException;
import io.farwire.internal.link.FirstLink;
import io.farwire.internal.link.Link;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.loop.EventLoop;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A door whose arrivals carry its table of handshakes to whichever loop another framework places them on. */
record HostedDoor(Meeting.Door door, HandshakeTable table) implements Meeting.Door {
    record Arrival(Meeting.Arrival arrival, HandshakeTable table) implements Meeting.Arrival {
        @Override
        public FirstLink admit(LinkContext context, Link.Receiver receiver) throws FarwireException {
            return arrival.admit(context, receiver);
        }

        @Override
        public @Nullable InetSocketAddress peer() {
            return arrival.peer();
        }

        @Override
        public void discard() {
            arrival.discard();
        }
    }

    /** An arrival from any other door has been counted by that door's owner, and gets a table to itself. */
    static HandshakeTable tableOf(Meeting.Arrival arrival) {
        return arrival instanceof Arrival hosted ? hosted.table : new HandshakeTable(1);
    }

    @Override
    public InetSocketAddress address() {
        return door.address();
    }

    @Override
    public void open(EventLoop loop, Consumer<Meeting.Arrival> onArrival, Consumer<FarwireException> onBroken) {
        door.open(loop, arrival -> report(arrival, onArrival), onBroken);
    }

    private void report(Meeting.Arrival arrival, Consumer<Meeting.Arrival> onArrival) {
        Arrival hosted;
        try {
            hosted = new Arrival(arrival, table);
        } catch (OutOfMemoryError _) {
            arrival.discard();
            return;
        }
        onArrival.accept(hosted);
    }

    @Override
    public void close() {
        door.close();
    }
}
