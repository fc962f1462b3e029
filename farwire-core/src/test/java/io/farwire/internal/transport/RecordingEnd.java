package io.farwire.internal.transport;

import io.farwire.FarwireException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** One end of a link, which records what it is told. */
public final class RecordingEnd implements Link.Receiver {
    /** A frame, with its body in hex so that frames compare and print. */
    public record Frame(int tag, String body) {
        public static Frame of(int tag, byte[] body) {
            return new Frame(tag, HexFormat.of().formatHex(body));
        }

        public static Frame of(int tag, MemorySegment memory, long offset, int length) {
            return of(tag, memory.asSlice(offset, length).toArray(ValueLayout.JAVA_BYTE));
        }
    }

    /** Both ends of one link. */
    public record Pair(RecordingEnd client, RecordingEnd server) {}

    public final List<Frame> frames = new ArrayList<>();
    public final List<FarwireException> failures = new ArrayList<>();
    public Link link;
    public int rooms;
    public Runnable afterFrame = () -> {};

    /** Claims and commits, without a flush. Returns false if there was no space. */
    public boolean offer(int tag, byte[] body) {
        long offset = link.claim(body.length);
        if (offset == Link.NO_SPACE) {
            return false;
        }
        MemorySegment.copy(body, 0, link.claimed(), ValueLayout.JAVA_BYTE, offset, body.length);
        link.commit(tag, body.length);
        return true;
    }

    public void send(int tag, byte[] body) {
        if (!offer(tag, body)) {
            throw new AssertionError("The link has no room.");
        }
        link.flush();
    }

    public boolean isBroken() {
        return !failures.isEmpty();
    }

    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        frames.add(Frame.of(tag, memory, offset, length));
        afterFrame.run();
    }

    @Override
    public void onSpace() {
        rooms++;
    }

    @Override
    public void onBroken(FarwireException cause) {
        failures.add(cause);
    }
}
