package io.farwire.internal.transport;

import io.farwire.FarwireException;
import io.farwire.Stats;
import io.farwire.Transport;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A reliable, ordered pipe of frames between two processes: all that a transport has to be. One loop owns it.
 *
 * <p>Its receiver never refuses a frame. So a link's own flow control guards only its buffers, and always clears;
 * pushing back on a slow application is done once, above every transport. See {@link io.farwire.internal.wire.Wire}.
 */
public interface Link extends FrameSink {

    /** Every link carries frames with a body this long, also inside a record in the smallest packet. */
    int MIN_FRAME_BYTES = 976;

    Transport transport();

    /** Redirects the callbacks, from the next frame on. */
    void deliverTo(Receiver receiver);

    /**
     * As {@link #claim}, but only if the next {@link #flush()} is sure to put the frame in the shared ring or post it to
     * the card. It may flush earlier frames. The length must be at most {@link #maxImmediateBytes()}.
     */
    default long claimImmediate(int length) {
        return claim(length);
    }

    /** The longest body that can leave at once, which is less than {@link #maxFrameBytes()} while a card's link has only its floor. */
    default int maxImmediateBytes() {
        return maxFrameBytes();
    }

    /** A shorter way than {@link #claim} and {@link #commit}, for frames that fit it. Always the same object. */
    default FrameCursor cursor() {
        return FrameCursor.NONE;
    }

    /** Starts everything committed or staged on its way. The link sends whatever has to wait by itself, later. */
    void flush();

    /** Claims, commits and flushes one frame, off the data path. Returns false if there is no space. */
    default boolean send(int tag, byte[] body) {
        long at = claim(body.length);
        if (at == NO_SPACE) {
            return false;
        }
        MemorySegment.copy(body, 0, claimed(), ValueLayout.JAVA_BYTE, at, body.length);
        commit(tag, body.length);
        flush();
        return true;
    }

    /** Delivers what has already arrived, for when the peer is known to be gone. */
    void drainReceived();

    /** Null unless a thread that has leased the loop can receive from this link, with no risk of reaching another. Any thread. */
    default @Nullable DirectInput directInput() {
        return null;
    }

    /** Any thread. */
    default BufferAreas bufferAreas() {
        return BufferAreas.NONE;
    }

    /** Leaves a word that the peer can read even after this process has died, if the transport has a place for one. */
    default void publishStatus(long status) {}

    /** Once the link has ended, what the peer last passed to {@link #publishStatus}. Zero if that is unknown. */
    default long finalPeerStatus() {
        return 0;
    }

    /** The card's one-sided operations, or null where there is no card. */
    default @Nullable RemoteAccess directAccess() {
        return null;
    }

    /** The card's name, or empty where there is no card. Any thread. */
    default String device() {
        return "";
    }

    /** Null if the link keeps nothing of what it has sent. */
    default @Nullable SendHistory history() {
        return null;
    }

    /** A number that changes when the card sees a sign of the peer's end, of which there need be no frame. */
    default long progress() {
        return 0;
    }

    /** A connection has taken the link over, so no packet has to prove its size any more. */
    default void onProved() {}

    /** Called at each heartbeat, for work that is due only now and then. Returns false if the next beat must not be put off. */
    default boolean onBeat() {
        return true;
    }

    /** Has the peer's card give a sign of life, if it can do that without the peer's loop. */
    default void probe() {}

    /** Once the link has broken, whether the peer closed it in good order, as its kernel does a socket when the process ends. */
    default boolean wasClosedByPeer() {
        return false;
    }

    /** Once the link has broken, whether it dropped something that the peer may count as taken, so that no replay can make up for it. */
    default boolean hasLostInput() {
        return false;
    }

    /** As {@link #close()}, but with no last try, and the peer cannot take it for the end of this process. */
    default void abort() {
        close();
    }

    /** As {@link Stats#portCounters()}. Any thread. */
    default Map<String, Long> portCounters() {
        return Map.of();
    }

    /**
     * Ends the link at once, after a last try to send what was flushed. No callback follows, for transfers either. It does
     * nothing the second time, and is never called from inside a callback of any link.
     */
    void close();

    /**
     * For a link that has been closed. Runs {@code then} on the loop, perhaps at once, when the card touches none of this end's
     * memory on its behalf and every exposure has ended.
     */
    default void whenReleased(Runnable then) {
        then.run();
    }

    /**
     * The layer above. Its methods never throw, and may claim, commit, flush and start transfers. A link calls them
     * only from its own polls and from {@link #drainReceived()}, never from inside another call that was made to it.
     */
    interface Receiver {
        /** The body is valid until this returns. It is untrusted, and in shared memory the peer can still change it. */
        void onFrame(int tag, MemorySegment memory, long offset, int length);

        /**
         * A shorter way than {@link #onFrame} through frames that lie back to back, and that are not yet checked. It takes as many as it can
         * from the start, and returns where the rest begin.
         */
        default long onFrames(MemorySegment memory, long start, long end) {
            return start;
        }

        /** A claim, a pin or a transfer that had to wait may now succeed. */
        void onSpace();

        /** The link is dead, and is to be closed. Called at most once, after every frame that did arrive. */
        void onBroken(FarwireException cause);
    }
}
