package io.farwire.recorded;

import io.farwire.internal.link.DirectAccess;
import io.farwire.internal.link.Exposure;
import io.farwire.internal.link.Transfer;
import io.farwire.internal.memory.Memory;
import java.util.ArrayList;
import java.util.List;

/** A card that moves nothing. It opens every range at one address and key, and notes where it was told to go. */
final class StillCard implements DirectAccess {
    final List<String> transfers = new ArrayList<>();
    private final Stage stage;

    StillCard(Stage stage) {
        this.stage = stage;
    }

    @Override
    public Pinning pin(Memory memory, boolean cardWrites) {
        return Pinning.READY;
    }

    @Override
    public boolean hasAtomics() {
        return true;
    }

    /** As on iWARP, so that a frame has to confirm each WRITE. */
    @Override
    public boolean writesCompleteInPlace() {
        return false;
    }

    @Override
    public boolean start(Transfer transfer) {
        transfers.add("%s at %x with %x".formatted(transfer.kind, transfer.remoteAddress, transfer.remoteKey));
        stage.later(() -> transfer.completed(0));
        return true;
    }

    @Override
    public void expose(Exposure exposure) {
        exposure.exposed(0x7F00_AAAA_0000L, 0x8765_4321, 0);
    }

    @Override
    public void withdraw(Exposure exposure) {
        stage.later(exposure::withdrawn);
    }
}
