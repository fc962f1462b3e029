package io.farwire.fuzz;

import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.transport.Transfer;
import java.util.ArrayDeque;

/** One-sided operations that move nothing, and end when they are told to. */
public final class FakeRemoteAccess implements RemoteAccess {
    private final ArrayDeque<Runnable> endings = new ArrayDeque<>();

    void completeOne() {
        if (!endings.isEmpty()) {
            endings.remove().run();
        }
    }

    @Override
    public Registration register(Memory memory, boolean cardWrites) {
        return Registration.READY;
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
    public void expose(RemoteWindow exposure) {
        exposure.exposed(0, 0, 0);
    }

    @Override
    public void withdraw(RemoteWindow exposure) {
        endings.add(exposure::withdrawn);
    }

    @Override
    public boolean canBind(Memory memory, long length) {
        return true;
    }

    @Override
    public boolean hasWindows() {
        return true;
    }
}
