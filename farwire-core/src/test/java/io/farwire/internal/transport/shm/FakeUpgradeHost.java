package io.farwire.internal.transport.shm;

import io.farwire.Fallback;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.LinkFixture;
import io.farwire.internal.transport.RecordingEnd;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Queue;

/** One end of an upgrade, with the test in the handshake's place. */
final class FakeUpgradeHost implements Upgrade.Host {
    final RecordingEnd probe = new RecordingEnd();
    final Upgrade.Attempt attempt;
    Fallback.Reason reason;
    private final Queue<byte[]> notes = new ArrayDeque<>();
    private final LinkFixture fixture;
    private final boolean client;
    private final LinkContext context;

    FakeUpgradeHost(LinkFixture fixture, boolean client) {
        this.fixture = fixture;
        this.client = client;
        context = client ? fixture.client : fixture.server;
        attempt = new ShmUpgrade(fixture.node).begin(context, this);
        fixture.closeLater(attempt::close);
    }

    static RecordingEnd.Pair connect(LinkFixture fixture) {
        FakeUpgradeHost client = new FakeUpgradeHost(fixture, true);
        FakeUpgradeHost server = new FakeUpgradeHost(fixture, false);
        server.attempt.onNote(client.nextNote());
        client.attempt.onNote(server.nextNote());
        server.attempt.onNote(client.nextNote());
        client.attempt.close();
        server.attempt.close();
        return new RecordingEnd.Pair(client.probe, server.probe);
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
        fixture.closeLater(link::close);
    }

    @Override
    public void failed(Fallback.Reason why, String detail) {
        reason = why;
    }
}
