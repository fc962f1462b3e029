package io.farwire.internal.lane;

import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.wire.Fields;

/**
 * What an application did not take, or is not known to have taken.
 *
 * @param bytes those of the messages, or of a stream
 */
public record Undelivered(long messages, long bytes, long requests) {
    public static final Undelivered NOTHING = new Undelivered(0, 0, 0);

    public static Undelivered of(boolean isRequest, long length) {
        return isRequest ? new Undelivered(0, 0, 1) : new Undelivered(1, length, 0);
    }

    public static Undelivered read(Fields frame) {
        return new Undelivered(frame.next(0, Long.MAX_VALUE, "a count"), frame.next(0, Long.MAX_VALUE, "a count"), 0);
    }

    public ControlFrameWriter writeTo(ControlFrameWriter frame) {
        return frame.word(messages).word(bytes);
    }

    public Undelivered plus(Undelivered more) {
        return new Undelivered(messages + more.messages, bytes + more.bytes, requests + more.requests);
    }

    public boolean isNothing() {
        return equals(NOTHING);
    }
}
