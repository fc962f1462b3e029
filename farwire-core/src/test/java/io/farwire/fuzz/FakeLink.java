package io.farwire.fuzz;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.SendHistory;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;

/** A link whose peer is the test. */
public final class FakeLink implements BootstrapLink {
    /** Enough for the least frame inside a record. */
    private static final int MOST_FRAME_BYTES = 1000;

    private static final InetSocketAddress NOWHERE = new InetSocketAddress(InetAddress.ofLiteral("192.0.2.1"), 1);

    /** Takes what this end sends. */
    public interface Tap {
        void onFrame(int tag, byte[] body);
    }

    public boolean full;

    private final MemorySegment claimed = MemorySegment.ofArray(new byte[MOST_FRAME_BYTES]);
    private final Tap tap;
    private final RemoteAccess card;
    private final List<Consumer<SendHistory.Visitor>> sent = new ArrayList<>();
    private final Queue<Runnable> unread = new ArrayDeque<>();
    private long sentBytes;
    private Receiver receiver;
    private boolean closed;

    /** @param card null for none */
    public FakeLink(Tap tap, RemoteAccess card) {
        this.tap = tap;
        this.card = card;
    }

    public void arrive(int tag, byte[] body) {
        if (!closed) {
            receiver.onFrame(tag, MemorySegment.ofArray(body), 0, body.length);
        }
    }

    /** As if the loop had yet to get round to this link. */
    public void arriveUnnoticed(int tag, byte[] body) {
        unread.add(() -> arrive(tag, body));
    }

    public void makeSpace() {
        full = false;
        if (!closed) {
            receiver.onSpace();
        }
    }

    public void hangUp() {
        if (!closed) {
            receiver.onBroken(new FarwireException(Code.PEER_LOST, "The peer hung up."));
        }
    }

    public boolean isClosed() {
        return closed;
    }

    @Override
    public boolean wasClosedByPeer() {
        return true;
    }

    @Override
    public Transport transport() {
        return card == null ? Transport.TCP : Transport.RDMA;
    }

    @Override
    public void deliverTo(Receiver next) {
        receiver = next;
    }

    @Override
    public int maxFrameBytes() {
        return MOST_FRAME_BYTES;
    }

    @Override
    public long claim(int length) {
        return full ? NO_SPACE : 0;
    }

    @Override
    public MemorySegment claimed() {
        return claimed;
    }

    @Override
    public void commit(int tag, int length) {
        byte[] body = claimed.asSlice(0, length).toArray(ValueLayout.JAVA_BYTE);
        sent.add(visitor -> visitor.visit(tag, MemorySegment.ofArray(body), 0, length));
        sentBytes += Wire.footprint(length);
        tap.onFrame(tag, body);
    }

    /** With a card it keeps every frame, as if none were ever acknowledged. */
    @Override
    public SendHistory history() {
        return card == null
                ? null
                : new SendHistory() {
                    @Override
                    public long sentBytes() {
                        return sentBytes;
                    }

                    @Override
                    public long acknowledgedBytes() {
                        return 0;
                    }

                    @Override
                    public void forEachUnacknowledged(Visitor visitor) {
                        sent.forEach(frame -> frame.accept(visitor));
                    }
                };
    }

    @Override
    public void flush() {}

    @Override
    public void drainReceived() {
        while (!unread.isEmpty()) {
            unread.remove().run();
        }
    }

    @Override
    public RemoteAccess directAccess() {
        return card;
    }

    @Override
    public void close() {
        closed = true;
    }

    @Override
    public InetSocketAddress localAddress() {
        return NOWHERE;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return NOWHERE;
    }
}
