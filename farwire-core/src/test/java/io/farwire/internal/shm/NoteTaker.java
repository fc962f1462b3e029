package io.farwire.internal.shm;

import io.farwire.Fallback;
import io.farwire.internal.link.Link;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.link.Probe;
import io.farwire.internal.link.Rig;
import io.farwire.internal.link.Upgrade;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Queue;

/** One end of an upgrade, with the test in the handshake's place. */
final class NoteTaker implements Upgrade.Host {
    final Probe probe = new Probe();
    final Upgrade.Attempt attempt;
    Fallback.Reason reason;
    private final Queue<byte[]> notes = new ArrayDeque<>();
    private final Rig rig;
    private final boolean client;
    private final LinkContext context;

    NoteTaker(Rig rig, boolean client) {
        this.rig = rig;
        this.client = client;
        context = client ? rig.client : rig.server;
        attempt = new ShmUpgrade(rig.node).begin(context, this);
        rig.closeLater(attempt::close);
    }

    static Probe.Pair connect(Rig rig) {
        NoteTaker client = new NoteTaker(rig, true);
        NoteTaker server = new NoteTaker(rig, false);
        server.attempt.onNote(client.nextNote());
        client.attempt.onNote(server.nextNote());
        server.attempt.onNote(client.nextNote());
        client.attempt.close();
        server.attempt.close();
        return new Probe.Pair(client.probe, server.probe);
    }

    boolean hasNote() {
        return !notes.isEmpty();
    }

    ByteBuffer nextNote() {
        return ByteBuffer.wrap(notes.remove()).order(ByteOrder.LITTLE_ENDIAN);
    }

    @Override
    public boolean isClient() {
        return client;
    }

    @Override
    public InetSocketAddress localAddress() {
        throw new AssertionError("Addresses say nothing about sharing a host.");
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return localAddress();
    }

    @Override
    public Hello peerHello() {
        return context.hello();
    }

    @Override
    public void sendNote(byte[] note) {
        notes.add(note);
    }

    @Override
    public void linked(Link link) {
        probe.link = link;
        link.deliverTo(probe);
        rig.closeLater(link::close);
    }

    @Override
    public void failed(Fallback.Reason why, String detail) {
        reason = why;
    }
}
