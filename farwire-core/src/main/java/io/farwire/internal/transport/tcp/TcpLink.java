package io.farwire.internal.transport.tcp;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.DirectInput;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Wire;
import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Frames over a TCP socket: one write for each flush, and many frames from each read, delivered where they lie. */
final class TcpLink implements BootstrapLink, DirectInput {
    /** More than any kernel buffers, so it only stops a peer that is still sending. */
    private static final int MAX_SALVAGE_READS = 1024;

    private enum State {
        CONNECTING,
        OPEN,
        /** Nothing more can be sent, and what has arrived is still to be delivered. */
        FAILING,
        BROKEN,
        CLOSED
    }

    private final Socket socket;
    private final LinkContext context;
    private final MemoryPool pool;
    private final StreamBuffer input;
    private final StreamBuffer output;
    private final FrameCursor cursor = new FrameCursor(MemorySegment.NULL);
    private final StreamParser parser;
    private final BusyPollPolicy attention;
    private final IoLoop.Interest interest;
    private final DeferredTask catchUp = DeferredTask.of(this::receive);
    private Receiver receiver;
    private State state = State.CONNECTING;
    private @Nullable InetSocketAddress localAddress;
    /** The kernel's buffer is full, and the poller will say when it no longer is. */
    private boolean congested;

    /** A caller has read something that only the loop's own thread may deliver. */
    private boolean isBehind;

    private boolean spaceWanted;
    private boolean delivering;
    private boolean closedByPeer;

    private TcpLink(Socket socket, LinkContext context, MemoryPool pool, Receiver first) throws IOException {
        this.socket = socket;
        this.context = context;
        this.pool = pool;
        receiver = first;
        input = new StreamBuffer(pool);
        output = new StreamBuffer(pool);
        parser = new StreamParser((tag, memory, offset, length) -> receiver.onFrame(tag, memory, offset, length));
        attention = new BusyPollPolicy(context.loop()) {
            @Override
            boolean read() {
                return receive();
            }

            @Override
            void onCooled() {
                input.releaseIfEmpty();
            }
        };
        interest = socket.register(context.loop(), this::onReady);
    }

    private static TcpLink open(Socket socket, LinkContext context, MemoryPool pool, Receiver receiver)
            throws IOException {
        try {
            return new TcpLink(socket, context, pool, receiver);
        } catch (IOException | RuntimeException | Error failure) {
            socket.close();
            throw failure;
        }
    }

    /** Takes over a socket that is connecting. */
    static TcpLink dialled(Socket socket, LinkContext context, MemoryPool pool, Receiver receiver) throws IOException {
        TcpLink link = open(socket, context, pool, receiver);
        link.wantWritable(true);
        return link;
    }

    /** Takes over a socket that is connected. */
    static TcpLink accepted(Socket socket, LinkContext context, MemoryPool pool, Receiver receiver) throws IOException {
        TcpLink link = open(socket, context, pool, receiver);
        try {
            link.greet();
            return link;
        } catch (IOException | RuntimeException | Error failure) {
            link.close();
            throw failure;
        }
    }

    @Override
    public Bootstrap.IncomingConnection detach() {
        Bootstrap.IncomingConnection detached = new Detached(socket, pool, localAddress());
        stop(State.CLOSED);
        return detached;
    }

    private record Detached(Socket socket, MemoryPool pool, InetSocketAddress localAddress)
            implements Bootstrap.IncomingConnection {
        @Override
        public BootstrapLink admit(LinkContext context, Receiver receiver) throws FarwireException {
            try {
                TcpLink link = open(socket, context, pool, receiver);
                link.localAddress = localAddress;
                link.parser.skipGreeting();
                link.state = State.OPEN;
                return link;
            } catch (IOException failure) {
                throw SocketFailures.ofAdmit(socket.remoteAddress(), failure);
            }
        }

        @Override
        public void discard() {
            socket.close();
        }
    }

    private void greet() throws IOException {
        localAddress = socket.localAddress();
        if (localAddress.equals(socket.remoteAddress())) {
            // Dialling a free port in the ephemeral range can connect a socket to itself.
            throw new ConnectException("Connection refused");
        }
        MemorySegment frame = MemorySegment.ofArray(context.hello().encodeFrame());
        state = State.OPEN;
        long body = claim(Hello.BODY_BYTES);
        if (body != NO_SPACE) {
            MemorySegment.copy(frame, Wire.HEADER_BYTES, claimed(), body, Hello.BODY_BYTES);
            commit(Hello.TAG, Hello.BODY_BYTES);
            flush();
        }
    }

    @Override
    public Transport transport() {
        return Transport.TCP;
    }

    @Override
    public InetSocketAddress localAddress() {
        return Objects.requireNonNull(localAddress, "The link is not connected yet.");
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return socket.remoteAddress();
    }

    @Override
    public void deliverTo(Receiver next) {
        receiver = next;
    }

    @Override
    public int maxFrameBytes() {
        return Wire.MAX_BODY_BYTES;
    }

    @Override
    public long claim(int length) {
        Objects.checkIndex(length, Wire.MAX_BODY_BYTES + 1);
        int footprint = Wire.footprint(length);
        output.append(cursor.close());
        if (output.space() < footprint && !makeSpace(footprint)) {
            spaceWanted = true;
            return NO_SPACE;
        }
        // The padding would otherwise carry what the pool's block last held.
        output.memory().set(Wire.LONG, output.end() + footprint - Long.BYTES, 0);
        return output.end() + Wire.HEADER_BYTES;
    }

    private boolean makeSpace(int footprint) {
        if (output.capacity() == StreamBuffer.MAX_BYTES && output.size() > 0) {
            send();
        }
        if (state != State.OPEN || congested) {
            return false;
        }
        try {
            output.compact();
            // The largest size has just been emptied, and any smaller one leaves a frame's space when it reaches that.
            while (output.space() < footprint) {
                output.grow();
            }
            return true;
        } catch (OutOfMemoryError | IllegalStateException exhausted) {
            failSoon(SocketFailures.noMemory(exhausted));
            return false;
        }
    }

    @Override
    public MemorySegment claimed() {
        return output.memory();
    }

    @Override
    public void commit(int tag, int length) {
        output.memory().set(Wire.LONG, output.end(), Wire.header(tag, length));
        int footprint = Wire.footprint(length);
        output.append(footprint);
        if (footprint <= FrameCursor.SMALL_FRAME_BYTES && output.size() > footprint) {
            cursor.openZeroed(output.memory(), output.end(), output.space());
        }
    }

    @Override
    public FrameCursor cursor() {
        return cursor;
    }

    @Override
    public void flush() {
        output.append(cursor.close());
        if (output.size() > 0) {
            send();
        }
        output.releaseIfEmpty();
    }

    private void send() {
        if (congested) {
            return;
        }
        try {
            context.counters().add(Metric.POSTS, 1);
            output.consume(socket.write(output.memory(), output.start(), output.size()));
            congested = output.size() > 0;
            wantWritable(congested || spaceWanted);
            attention.expectInput();
        } catch (IOException failure) {
            failSoon(SocketFailures.ofTransfer(remoteAddress(), failure));
        }
    }

    private void wantWritable(boolean wanted) {
        interest.want(wanted ? IoLoop.IN | IoLoop.OUT : IoLoop.IN);
    }

    private void onReady(int events) {
        if (state == State.CONNECTING) {
            finishConnect();
            return;
        }
        if ((events & ~IoLoop.OUT) != 0) {
            receive();
        }
        if ((events & IoLoop.OUT) != 0 && state == State.OPEN) {
            onWritable();
        }
    }

    private void finishConnect() {
        try {
            if (socket.finishConnect()) {
                greet();
            }
        } catch (IOException failure) {
            broken(SocketFailures.ofConnect(remoteAddress(), failure));
        } catch (OutOfMemoryError _) {
            // Nothing has changed yet, and the next poll finds the socket ready again.
        }
    }

    private void onWritable() {
        congested = false;
        flush();
        if (!congested && state == State.OPEN) {
            wantWritable(false);
            if (spaceWanted) {
                spaceWanted = false;
                receiver.onSpace();
            }
        }
    }

    @Override
    public DirectInput directInput() {
        return this;
    }

    @Override
    public boolean isInMemory() {
        return false;
    }

    @Override
    public Found poll(IntPredicate wanted) {
        if (state != State.OPEN || congested || isBehind) {
            return Found.OTHER;
        }
        // The answer would otherwise wake the loop's thread too.
        interest.want(0);
        if (!receive(wanted)) {
            return Found.NOTHING;
        }
        return state != State.OPEN || isBehind ? Found.OTHER : Found.DELIVERED;
    }

    @Override
    public void endPolling() {
        wantWritable(congested || spaceWanted);
        context.loop().arm(attention);
    }

    private boolean receive() {
        return receive(null);
    }

    /**
     * Reads once and delivers. Returns whether that found anything, be it the end.
     *
     * @param wanted all that a caller may deliver, or null on the loop's own thread
     */
    private boolean receive(@Nullable IntPredicate wanted) {
        if (delivering || (state != State.OPEN && state != State.FAILING)) {
            return false;
        }
        try {
            boolean found = isBehind || readSome();
            if (found && (wanted == null || Wire.isOneFrame(input.memory(), input.start(), input.size(), wanted))) {
                deliver();
            } else if (found) {
                isBehind = true;
                context.loop().defer(catchUp);
            }
            if (!attention.isDirect()) {
                input.releaseIfEmpty();
            }
            return found;
        } catch (FarwireException refused) {
            broken(refused);
        } catch (IOException failure) {
            broken(SocketFailures.ofTransfer(remoteAddress(), failure));
        }
        return true;
    }

    private boolean readSome() throws IOException {
        prepareInput();
        int count = socket.read(input.memory(), input.end(), input.space());
        if (count < 0) {
            closedByPeer = !socket.wasReset();
            throw SocketFailures.ended(remoteAddress());
        }
        input.append(count);
        return count > 0;
    }

    private void deliver() throws FarwireException {
        isBehind = false;
        attention.expectInput();
        delivering = true;
        try {
            input.consume(parser.parse(input.memory(), input.start(), input.size()));
        } finally {
            delivering = false;
        }
        if (input.space() == 0) {
            growInput();
        }
    }

    /** The start of a frame is moved only when the rest may not fit behind it. */
    private void prepareInput() throws FarwireException {
        if (input.size() == 0 || input.space() < Wire.MAX_BODY_BYTES) {
            try {
                input.compact();
            } catch (OutOfMemoryError | IllegalStateException exhausted) {
                throw SocketFailures.noMemory(exhausted);
            }
        }
    }

    /** The buffer grows with the bytes that have come, never with a length that the peer states. */
    private void growInput() throws FarwireException {
        try {
            input.grow();
        } catch (OutOfMemoryError | IllegalStateException exhausted) {
            throw SocketFailures.noMemory(exhausted);
        }
    }

    @Override
    public void drainReceived() {
        int reads = 0;
        while (reads < MAX_SALVAGE_READS && receive()) {
            reads++;
        }
    }

    /** For a failure inside a call from above, which must not be answered with a callback. */
    private void failSoon(FarwireException cause) {
        state = State.FAILING;
        output.release();
        context.loop().defer(DeferredTask.of(() -> {
            drainReceived();
            broken(cause);
        }));
    }

    private void broken(FarwireException cause) {
        if (state != State.BROKEN && state != State.CLOSED) {
            stop(State.BROKEN);
            receiver.onBroken(cause);
        }
    }

    @Override
    public void close() {
        if (state != State.CLOSED) {
            congested = false;
            try {
                flush();
            } finally {
                stop(State.CLOSED);
                socket.close();
            }
        }
    }

    @Override
    public boolean wasClosedByPeer() {
        return closedByPeer;
    }

    @Override
    public void abort() {
        if (state != State.CLOSED) {
            socket.resetOnClose();
            stop(State.CLOSED);
            socket.close();
        }
    }

    private void stop(State last) {
        state = last;
        interest.close();
        attention.cool();
        input.release();
        cursor.close();
        output.release();
    }
}
