package io.farwire.internal.lane.flow;

import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Wire;

/**
 * The bytes that a peer may send on a lane ahead of the application. A node with many connections starts each with a small window. A busy
 * lane is lent the rest of {@code receive-window} from the memory budget, until it goes quiet.
 */
public final class ReceiveWindow {
    /** So many windows' worth within a beat make a lane busy. */
    private static final int WINDOWS_TO_GROW = 16;

    private final int lane;
    private final int least;
    private final int most;
    private final ControlFrameWriter control;
    private final MemoryBudget budget;

    /** What the peer was last told. */
    private int size;

    /** What the peer may be using, which is more until it has said that it keeps to a smaller window. */
    private int allowed;

    private long arrived;
    private long consumed;
    private long reported;
    private long consumedAtBeat;
    private long growsAt;

    public ReceiveWindow(int lane, int least, int most, ControlFrameWriter control, MemoryBudget budget) {
        this.lane = lane;
        this.least = least;
        this.most = most;
        this.control = control;
        this.budget = budget;
        size = least;
        allowed = least;
        growsAt = (long) WINDOWS_TO_GROW * least;
    }

    /** The size that the lane starts with, and its share of the memory budget. */
    public int least() {
        return least;
    }

    /** Counts a frame that is delivered as it arrives, and so takes no memory. */
    public void arrive(int length) {
        arrived += Wire.footprint(length);
    }

    /** Counts a frame that may have to wait. */
    public void arriveChecked(int length) {
        arrive(length);

        Protocol.check(arrived - reported <= allowed, "more than its window allows");
    }

    /** Counts a frame that the application has finished with, and returns whether credit is due. */
    public boolean consume(int length) {
        consumed += Wire.footprint(length);
        return 4 * (consumed - reported) >= size;
    }

    public long consumed() {
        return consumed;
    }

    public boolean owesCredit() {
        return consumed != reported;
    }

    /** Returns the credit, with the two totals that tell the peer how much the application has been given. */
    public void report(long messages, long bytes) {
        reported = consumed;
        control.begin(Frames.tag(Frames.CREDIT, lane, 0))
                .word(consumed)
                .word(messages)
                .word(bytes)
                .sendDirectly();
        if (allowed < most && consumed >= growsAt && arrived - consumed < least / 2) {
            growsAt = Long.MAX_VALUE;
            if (budget.tryLend(most - least)) {
                allowed = most;
                resize(most);
            }
        }
    }

    /** Call it just before the beat's {@link #report}. */
    public void onBeat() {
        if (size > least && (consumed - consumedAtBeat < least || budget.isShort())) {
            resize(least);
        }
        consumedAtBeat = consumed;
        growsAt = consumed + (long) WINDOWS_TO_GROW * least;
    }

    private void resize(int bytes) {
        size = bytes;
        control.begin(Frames.tag(Frames.WINDOW, lane, 0)).word(bytes).send();
    }

    /** All that the peer sent under the larger window has arrived. */
    public void onShrunk() {
        Protocol.check(allowed > size, "an answer about a window that has not shrunk");
        endLoan();
    }

    /** Also for when the connection has ended. */
    public void endLoan() {
        budget.endLoan(allowed - least);
        allowed = least;
    }
}
