package io.farwire.internal.lane.bulk;

import java.util.BitSet;

/** Which slots are in use. */
final class SlotBitmap {
    static final int NONE_FREE = -1;

    private final BitSet used;
    private final int slots;

    SlotBitmap(int slots) {
        this.used = new BitSet(slots);
        this.slots = slots;
    }

    /** Takes the lowest free slot, or returns {@link #NONE_FREE}. */
    int take() {
        int slot = used.nextClearBit(0);
        return take(slot) ? slot : NONE_FREE;
    }

    /** Returns false if the slot is in use or does not exist. */
    boolean take(long slot) {
        return change(slot, true);
    }

    /** Returns false if the slot is free or does not exist. */
    boolean free(long slot) {
        return change(slot, false);
    }

    boolean isEmpty() {
        return used.isEmpty();
    }

    private boolean change(long slot, boolean inUse) {
        if (slot < 0 || slot >= slots || used.get((int) slot) == inUse) {
            return false;
        }
        used.set((int) slot, inUse);
        return true;
    }
}
