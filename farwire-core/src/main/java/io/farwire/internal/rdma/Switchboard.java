package io.farwire.internal.rdma;

import io.farwire.internal.card.CardException;
import io.farwire.internal.card.CmChannel;
import io.farwire.internal.card.CmEvent;
import io.farwire.internal.card.CmId;
import io.farwire.internal.log.Log;
import java.util.IdentityHashMap;

/**
 * A node's one channel to the connection manager. An id cannot leave its listener's channel, yet may serve a link on
 * another loop and outlive the listener's. So every loop with an id watches the channel, and whichever reads an event
 * hands it to the id's {@link Line}. This object's lock guards the channel and all of its ids.
 */
final class Switchboard {
    private final CmChannel channel;
    private final Holds plant;
    private final IdentityHashMap<CmId, Line> lines = new IdentityHashMap<>();

    Switchboard(CmChannel channel, Holds plant) {
        this.channel = channel;
        this.plant = plant;
        plant.atEnd(channel::close);
    }

    synchronized int descriptor() {
        return channel.descriptor();
    }

    synchronized Line newLine() {
        return lineOf(channel.newId());
    }

    private Line lineOf(CmId id) {
        Line line = new Line(this, id);
        line.holds.keep(plant);
        line.holds.atEnd(() -> close(id));
        lines.put(id, line);
        return line;
    }

    private synchronized void close(CmId id) {
        Line line = lines.remove(id);
        if (line != null) {
            line.forgetEvents();
        }
        id.close();
    }

    synchronized void drainEvents() {
        try {
            routeEvents();
        } catch (CardException | OutOfMemoryError failure) {
            // An unread event keeps the descriptor readable, and an attempt that lost one ends at its deadline.
            Log.debug("An event of the connection manager could not be read.", failure);
        }
    }

    private void routeEvents() {
        for (CmEvent event; (event = channel.poll()) != null; ) {
            boolean isRequest = event.kind() == CmEvent.Kind.CONNECT_REQUEST;
            Line subject = isRequest ? lineOf(event.id()) : lines.get(event.id());
            Line recipient = isRequest ? lines.get(event.listener()) : subject;
            if (subject == null) {
                continue;
            }
            if ((recipient == null || !recipient.offer(event, subject)) && isRequest) {
                subject.release();
            }
        }
    }
}
