package io.farwire.recorded;

import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.transport.Transfer;
import java.util.ArrayList;
import java.util.List;

/** A card that moves nothing. It opens every range at one address and key, and notes where it was told to go. */
final class IdleRemoteAccess implements RemoteAccess {
    final List<String> transfers = new ArrayList<>();
    private final RecordedLinks stage;

    IdleRemoteAccess(RecordedLinks stage) {
        this.stage = stage;
    }

    @Override
    public Registration register(Memory memory, boolean cardWrites) {
        return Registration.READY;
    }

    @Override
    public boolean hasAtomics() {
        return true;
    }

    /** As on iWARP, so that a ping has to confirm each WRITE. */
    @Override
    public boolean writesCompleteInPlace() {
        return false;
    }

    @Override
    public boolean start(Transfer transfer) {
        transfers.add("%s at %x with %x"
                .formatted(transfer.kind, transfer.remoteAddress + transfer.staged, transfer.remoteKey));
        stage.later(() -> transfer.completed(0));
        return true;
    }

    @Override
    public void expose(RemoteWindow exposure) {
        exposure.exposed(0x7F00_AAAA_0000L, 0x8765_4321, 0);
    }

    @Override
    public void withdraw(RemoteWindow exposure) {
        stage.later(exposure::withdrawn);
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
