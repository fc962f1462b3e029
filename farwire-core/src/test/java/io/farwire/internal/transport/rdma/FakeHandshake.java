package io.farwire.internal.transport.rdma;

import io.farwire.Fallback;
import io.farwire.Transport;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.SkippedTransport;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.UnaryOperator;

/** Stands in for one end of the handshake, and for the TCP socket that carries its notes. */
final class FakeHandshake implements Upgrade.Host {
    final LinkEndpoint end;
    FakeHandshake other;
    UnaryOperator<byte[]> tamper = note -> note;
    RuntimeException refusedNote;
    int notesSent;

    private final boolean client;
    private Upgrade.Attempt attempt;

    FakeHandshake(LinkEndpoint end, boolean client) {
        this.end = end;
        this.client = client;
    }

    void begin() {
        attempt = end.side.transport.begin(end.context, this);
    }

    boolean isDecided() {
        return end.isUp() || end.fallback != null || refusedNote != null;
    }

    void close() {
        if (attempt != null) {
            attempt.close();
            attempt = null;
        }
    }

    @Override
    public boolean isClient() {
        return client;
    }

    @Override
    public InetSocketAddress localAddress() {
        return new InetSocketAddress(end.side.ipv4, 7000);
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return other.localAddress();
    }

    @Override
    public Hello peerHello() {
        return other.end.context.hello();
    }

    @Override
    public void sendNote(byte[] note) {
        notesSent++;
        byte[] sent = tamper.apply(note);
        other.end.context.loop().submit(() -> other.receive(sent));
    }

    private void receive(byte[] note) {
        try {
            if (attempt != null && note != null) {
                attempt.onNote(ByteBuffer.wrap(note).order(ByteOrder.LITTLE_ENDIAN));
            }
        } catch (RuntimeException malformed) {
            refusedNote = malformed;
        }
    }

    @Override
    public void linked(Link link) {
        end.link = link;
        end.peer = peerHello();
        link.deliverTo(end);
        end.context.loop().submit(this::close);
    }

    @Override
    public void failed(Fallback.Reason reason, String detail) {
        end.fallback = new SkippedTransport(Transport.RDMA, reason, detail);
        end.context.loop().submit(this::close);
    }
}
