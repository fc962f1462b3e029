package io.farwire.sim.campaign;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Wire;
import io.farwire.sim.Simulation;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;

/** One end of a stand-in for a TCP link, which has space for only a few frames. */
final class Pipe implements BootstrapLink {
    private static final int MAX_FRAME_BYTES = 3000;
    private static final int MAX_UNREAD_BYTES = 8000;

    /** Sees what one end sends. */
    interface Tap {
        void onFrame(int tag, byte[] body);
    }

    private record Frame(int tag, MemorySegment body) {}

    private final Simulation sim;
    private final Choices draw;
    private final InetSocketAddress address;
    private final MemorySegment claimed = MemorySegment.ofArray(new byte[MAX_FRAME_BYTES]);
    private final ArrayDeque<Frame> unflushed = new ArrayDeque<>();
    private final ArrayDeque<Frame> arrived = new ArrayDeque<>();
    private Pipe peer;
    private Receiver receiver;
    private CoalescingTask attention;
    private long unreadBytes;
    private boolean wantsSpace;
    private boolean hungUp;
    private boolean broken;
    private boolean detached;
    private int latencyNanos;
    Tap tap = (_, _) -> {};
    private boolean closed;
    private boolean reset;

    /** Whether this end's host is cut off, which holds everything back as TCP would. */
    BooleanSupplier isCut = () -> false;

    private Pipe(Simulation sim, Choices draw, InetSocketAddress address) {
        this.sim = sim;
        this.draw = draw;
        this.address = address;
    }

    static Pipe connect(Simulation sim, Choices draw, InetSocketAddress from, InetSocketAddress to) {
        var client = new Pipe(sim, draw, from);
        client.peer = new Pipe(sim, draw, to);
        client.peer.peer = client;
        return client;
    }

    Pipe peer() {
        return peer;
    }

    Pipe open(LinkContext context, Receiver first) {
        receiver = first;
        attention = new CoalescingTask(context.loop(), this::attend);
        send(Hello.TAG, Arrays.copyOfRange(context.hello().encodeFrame(), Wire.HEADER_BYTES, Hello.FRAME_BYTES));
        alert();
        return this;
    }

    /** Ends the connection as a firewall or an administrator would, dropping what is under way. */
    void reset() {
        for (Pipe end : List.of(this, peer)) {
            if (!end.hungUp) {
                end.reset = true;
                end.arrived.clear();
                end.hangUp();
            }
        }
    }

    void setLatency(int nanos) {
        latencyNanos = nanos;
        peer.latencyNanos = nanos;
    }

    private boolean isHeld() {
        return isCut.getAsBoolean() || peer.isCut.getAsBoolean();
    }

    void alert() {
        if (attention != null) {
            sim.after(latencyNanos + draw.spread(100, 50_000), attention::raise);
        }
    }

    private void attend() {
        if (attention == null) {
            return;
        }
        drainReceived();
        if (closed || broken || isHeld()) {
            return;
        }
        if (peer.hungUp) {
            broken = true;
            receiver.onBroken(new FarwireException(Code.PEER_LOST, "The peer closed its socket."));
        } else if (wantsSpace && unreadBytes < MAX_UNREAD_BYTES) {
            wantsSpace = false;
            receiver.onSpace();
        }
    }

    @Override
    public void drainReceived() {
        while (!closed && !isHeld() && !arrived.isEmpty()) {
            Frame frame = arrived.remove();
            peer.unreadBytes -= frame.body.byteSize();
            receiver.onFrame(frame.tag, frame.body, 0, (int) frame.body.byteSize());
        }
        if (peer.wantsSpace && peer.unreadBytes < MAX_UNREAD_BYTES) {
            peer.alert();
        }
    }

    @Override
    public long claim(int length) {
        boolean full = unreadBytes >= MAX_UNREAD_BYTES;
        wantsSpace |= full;
        return full ? NO_SPACE : 0;
    }

    @Override
    public MemorySegment claimed() {
        return claimed;
    }

    @Override
    public void commit(int tag, int length) {
        unflushed.add(
                new Frame(tag, MemorySegment.ofArray(claimed.asSlice(0, length).toArray(ValueLayout.JAVA_BYTE))));
        unreadBytes += length;
        tap.onFrame(tag, claimed.asSlice(0, length).toArray(ValueLayout.JAVA_BYTE));
    }

    @Override
    public void flush() {
        if (!hungUp && !unflushed.isEmpty()) {
            peer.arrived.addAll(unflushed);
            unflushed.clear();
            peer.alert();
        }
    }

    /** A kernel resets a socket that is closed with input unread. */
    void kill() {
        reset |= !hungUp && !arrived.isEmpty();
        hangUp();
    }

    private void hangUp() {
        hungUp = true;
        peer.alert();
    }

    @Override
    public void close() {
        if (!detached) {
            closed = true;
            hangUp();
        }
        detached = false;
    }

    @Override
    public void abort() {
        reset |= !hungUp;
        close();
    }

    @Override
    public boolean wasClosedByPeer() {
        return broken && !peer.reset;
    }

    @Override
    public Bootstrap.IncomingConnection detach() {
        attention = null;
        // The handshake closes the link that it has detached.
        detached = true;
        return new Bootstrap.IncomingConnection() {
            @Override
            public BootstrapLink admit(LinkContext context, Receiver next) {
                receiver = next;
                attention = new CoalescingTask(context.loop(), Pipe.this::attend);
                alert();
                return Pipe.this;
            }

            @Override
            public void discard() {
                closed = true;
                hangUp();
            }
        };
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public Transport transport() {
        return Transport.TCP;
    }

    @Override
    public void deliverTo(Receiver next) {
        receiver = next;
    }

    @Override
    public int maxFrameBytes() {
        return MAX_FRAME_BYTES;
    }

    @Override
    public InetSocketAddress localAddress() {
        return address;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return peer.address;
    }
}
