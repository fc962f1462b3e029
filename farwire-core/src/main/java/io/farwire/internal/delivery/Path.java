package io.farwire.internal.delivery;

import io.farwire.FarwireException;
import io.farwire.internal.delivery.path.CopiedFrames;
import io.farwire.internal.delivery.path.RemoteKeys;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.FrameQueue;
import io.farwire.internal.transport.FrameSink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.SendHistory;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One link of a connection: what has been sent on it, and its own frames, which are those that are not sequenced. */
final class Path implements Link.Receiver {
    /** What a path reports. None of it throws. */
    interface Events {
        void onOwnFrame(Path path, int tag, MemorySegment memory, long offset, int length);

        void onSpace(Path path);

        void onBroken(Path path, FarwireException cause);

        /** Something has been given to a link that the layers above will not flush. */
        void flushSoon();
    }

    /** Several times what a sound peer can make a path owe it, apart from keys. */
    private static final long MOST_WAITING_BYTES = 1 << 20;

    private static final int KEY_FRAME_BYTES = 32;

    /** The most one-sided bytes that the peer's statistics are left to lag by, on a busy path and on an idle one. */
    private static final long MOST_UNREPORTED_BYTES = 16 << 20;

    private static final long MOST_UNREPORTED_IDLE_BYTES = 256 << 10;

    final int id;
    final Link link;
    final @Nullable RemoteAccess card;
    final RemoteKeys keys;
    final PathLoad load;
    final PathMonitor.Suspicion suspicion = new PathMonitor.Suspicion();

    private final SequencedReceiver inbound;
    private final Events events;
    private final @Nullable SendHistory history;
    private final CopiedFrames copies;

    /** The path's own frames that found no space. */
    private final FrameQueue waiting;

    private final long mostWaitingBytes;

    /** What the link's history counts besides sequenced frames. */
    private long ownBytes;

    private long heartbeatBytes;
    private long claimedAt;
    private long receivedBytes;
    private long ownFramesReceived;
    private long movedBytes;
    private long reportedBytes;
    private long movedByPeer;

    private long pings;
    private long pongs;
    private long bytesAtPing;
    private long dataBytesAtPing;
    private long takenBytes;
    private long takenDataBytes;
    private boolean sentSincePing = true;
    private boolean changedWindowSincePing;

    /** Whether the peer is known to have this path too. Until then it might acknowledge frames that it drops. */
    private boolean confirmed;

    Path(
            int id,
            Link link,
            boolean confirmed,
            DeliverySettings settings,
            SequencedReceiver inbound,
            Events events,
            MemoryPool pool) {
        this.id = id;
        this.link = link;
        this.confirmed = confirmed;
        this.inbound = inbound;
        this.events = events;
        card = link.directAccess();
        history = link.history();
        ownBytes = history == null ? 0 : history.sentBytes();
        keys = new RemoteKeys(settings.mostRanges());
        load = new PathLoad(settings.largestStripe());
        copies = new CopiedFrames(pool);
        waiting = new FrameQueue(pool);
        mostWaitingBytes = MOST_WAITING_BYTES + (long) KEY_FRAME_BYTES * settings.mostRanges();
    }

    boolean isCard() {
        return card != null;
    }

    RemoteAccess card() {
        return Objects.requireNonNull(card);
    }

    boolean isConfirmed() {
        return confirmed;
    }

    /** Whether what it has carried could be sent again. */
    boolean canReplay() {
        return history != null || copies.keepsAllAfter(takenBytes);
    }

    void keepForReplay() {
        copies.startKeeping();
    }

    /** For a sequenced frame, which never overtakes one of the path's own. */
    long claim(int length, boolean immediate) {
        if (!waiting.isEmpty()) {
            return FrameSink.NO_SPACE;
        }
        if (copies.isFull()) {
            ping();
            return FrameSink.NO_SPACE;
        }
        claimedAt = immediate ? link.claimImmediate(length) : link.claim(length);
        return claimedAt;
    }

    void commit(int tag, int length) {
        if (history == null) {
            copies.add(tag, link.claimed(), claimedAt, length);
            sentSincePing = true;
        }
        link.commit(tag, length);
        if (tag == Frames.PING || tag == Frames.PONG) {
            heartbeatBytes += Wire.footprint(length);
        }
        if (copies.wantsAcknowledgement()) {
            ping();
        }
    }

    /** Of all sequenced frames that have been sent here. */
    long sentBytes() {
        return history == null ? copies.sentBytes() : history.sentBytes() - ownBytes;
    }

    /** Whether the peer has answered a ping that followed every sequenced frame. */
    boolean isDrained() {
        return takenBytes == sentBytes();
    }

    /** Whether anything is out that the peer has not vouched for. Heartbeats have their own answers. */
    boolean awaitsPeer() {
        return isPinged() || changedWindowSincePing || !load.isIdle() || takenDataBytes != sentBytes() - heartbeatBytes;
    }

    /** A key has been sent, or is being invalidated. Neither gets an answer, and a silent card would hold both up. */
    void onWindowChange() {
        changedWindowSincePing = true;
    }

    /** Whether the peer may have left something unread, over which its kernel would reset the socket if it died. */
    boolean mayHaveUnread() {
        return sentSincePing || isPinged();
    }

    /** Copies the sequenced frames that the peer may not have taken. */
    void saveUnacknowledged(FrameQueue replay) {
        if (history == null) {
            copies.drainTo(replay::add);
            return;
        }
        history.forEachUnacknowledged((tag, memory, offset, length) -> {
            if (Frames.isSequenced(tag)) {
                replay.add(tag, memory, offset, length);
            }
        });
    }

    /** Sends one of the path's own frames, with the first {@code count} of the words. */
    void send(int type, int count, long first, long second, long third) {
        int length = count * Long.BYTES;
        long direct = claimOwn(length);
        long at = direct != FrameSink.NO_SPACE ? direct : waiting.claim(length);
        MemorySegment frame = direct != FrameSink.NO_SPACE ? link.claimed() : waiting.claimed();
        for (int word = 0; word < count; word++) {
            frame.set(Wire.LONG, at + (long) word * Long.BYTES, word == 0 ? first : word == 1 ? second : third);
        }
        commitOwn(type, length, direct != FrameSink.NO_SPACE);
    }

    void send(int type) {
        send(type, 0, 0, 0, 0);
    }

    void send(int type, byte[] body) {
        long direct = claimOwn(body.length);
        long at = direct != FrameSink.NO_SPACE ? direct : waiting.claim(body.length);
        MemorySegment frame = direct != FrameSink.NO_SPACE ? link.claimed() : waiting.claimed();
        MemorySegment.copy(body, 0, frame, ValueLayout.JAVA_BYTE, at, body.length);
        commitOwn(type, body.length, direct != FrameSink.NO_SPACE);
    }

    private long claimOwn(int length) {
        return waiting.isEmpty() ? link.claim(length) : FrameSink.NO_SPACE;
    }

    private void commitOwn(int type, int length, boolean onLink) {
        sentSincePing = true;
        if (onLink) {
            link.commit(type, length);
            ownBytes += Wire.footprint(length);
            events.flushSoon();
        } else {
            waiting.commit(type, length);
            Protocol.check(
                    waiting.bytes() <= mostWaitingBytes, "frames that need answers, without reading the answers");
        }
    }

    /** Moves as many of the path's own frames to the link as fit. */
    void sendWaiting() {
        while (!waiting.isEmpty() && waiting.copyTo(link)) {
            ownBytes += Wire.footprint(Wire.length(waiting.header()));
            waiting.remove();
            events.flushSoon();
        }
    }

    /** Asks the peer's loop to answer on this path, unless an answer is due already. */
    void ping() {
        if (!isPinged()) {
            send(Frames.PATH_PING);
            pings++;
            sentSincePing = false;
            changedWindowSincePing = false;
            bytesAtPing = sentBytes();
            dataBytesAtPing = bytesAtPing - heartbeatBytes;
        }
    }

    boolean isPinged() {
        return pings != pongs;
    }

    long pings() {
        return pings;
    }

    long pongs() {
        return pongs;
    }

    void onPong() {
        Protocol.check(isPinged(), "an answer to a ping that was not sent");
        pongs++;
        takenBytes = bytesAtPing;
        takenDataBytes = dataBytesAtPing;
        if (history == null) {
            copies.acknowledge(takenBytes);
        }
    }

    /** A number that changes with every sign of the peer's end. */
    long progress() {
        return link.progress() + receivedBytes + ownFramesReceived;
    }

    /** Counts one-sided bytes. The peer's software does not see them, so it is told now and then. */
    void moved(long bytes) {
        movedBytes += bytes;
        if (movedBytes - reportedBytes >= (load.isIdle() ? MOST_UNREPORTED_IDLE_BYTES : MOST_UNREPORTED_BYTES)) {
            reportMoved();
        }
    }

    void reportMoved() {
        if (reportedBytes != movedBytes) {
            reportedBytes = movedBytes;
            send(Frames.MOVED, 1, movedBytes, 0, 0);
        }
    }

    void onMovedByPeer(long total) {
        movedByPeer = total;
    }

    /** Another thread may see it a little late. */
    long carriedBytes() {
        return (history == null ? copies.sentBytes() : history.acknowledgedBytes())
                + receivedBytes
                + movedBytes
                + movedByPeer;
    }

    /** A path that has failed goes on delivering until it is closed, since its link goes on acknowledging. */
    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        if (Frames.isSequenced(tag)) {
            receivedBytes += Wire.footprint(length);
            inbound.onFrame(tag, memory, offset, length);
        } else {
            ownFramesReceived++;
            confirmed |= tag == Frames.PATH_PONG;
            events.onOwnFrame(this, tag, memory, offset, length);
        }
    }

    @Override
    public long onFrames(MemorySegment memory, long start, long end) {
        long rest = inbound.onFrames(memory, start, end);
        receivedBytes += rest - start;
        return rest;
    }

    @Override
    public void onSpace() {
        events.onSpace(this);
    }

    @Override
    public void onBroken(FarwireException cause) {
        events.onBroken(this, cause);
    }

    /** For when the link has been closed. */
    void free() {
        copies.clear();
        waiting.clear();
    }
}
