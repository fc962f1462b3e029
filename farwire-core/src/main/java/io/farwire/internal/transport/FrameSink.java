package io.farwire.internal.transport;

import java.lang.foreign.MemorySegment;

/** Takes frames, which are written in place: claim, fill, commit. */
public interface FrameSink {
    /** What {@link #claim} answers when there is no space. */
    long NO_SPACE = -1;

    /** The longest body that may be claimed. Constant once the peer's first frame has arrived. */
    int maxFrameBytes();

    /**
     * Reserves space for a frame's body. A claim that is not committed is forgotten at the next.
     *
     * @return an 8-aligned offset in {@link #claimed()}, or {@link #NO_SPACE}, after which {@link Link.Receiver#onSpace}
     *     follows unless the link is broken
     */
    long claim(int length);

    /** The memory that the last claim lies in. */
    MemorySegment claimed();

    /** Completes the frame that was last claimed, with the same length. It may wait for {@link Link#flush()}. */
    void commit(int tag, int length);
}
