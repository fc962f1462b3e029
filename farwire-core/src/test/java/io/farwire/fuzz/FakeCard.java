package io.farwire.fuzz;

import io.farwire.internal.link.DirectAccess;
import io.farwire.internal.link.Exposure;
import io.farwire.internal.link.Transfer;
import io.farwire.internal.memory.Memory;
import java.util.ArrayDeque;

/** One-sided operations that move nothing, and end when they are told to. */
final class FakeCard implements DirectAccess {
    private final ArrayDeque<Runnable> endings = new ArrayDeque<>();

    void completeOne() {
        if (!endings.isEmpty()) {
            endings.remove().run();
        }
    }

    @Override
    public Pinning pin(Memory memory, boolean cardWrites) {
        return Pinning.READY;
    }

    @Override
    public boolean hasAtomics() {
        return true;
    }

    @Override
    public boolean writesCompleteInPlace() {
        return true;
    }

    @Override
    public boolean start(Transfer transfer) {
        endings.add(() -> transfer.completed(0));
        return true;
    }

    @Override
    public void expose(Exposure exposure) {
        exposure.exposed(0, 0, 0);
    }

    @Override
    public void withdraw(Exposure exposure) {
        endings.add(exposure::withdrawn);
    }
}
