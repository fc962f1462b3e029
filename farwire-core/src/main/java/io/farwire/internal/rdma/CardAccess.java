package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.card.Capabilities;
import io.farwire.internal.card.CardException;
import io.farwire.internal.link.DirectAccess;
import io.farwire.internal.link.Exposure;
import io.farwire.internal.link.Transfer;
import io.farwire.internal.loop.Signal;
import io.farwire.internal.memory.Memory;

/** A link's one-sided operations. On a broken link they do nothing, since its closing ends them all. */
final class CardAccess implements DirectAccess {
    private final RdmaLink link;
    private final Protection protection;
    private final Signal onPinned;
    private final Transfers transfers;
    private final Exposures exposures;

    CardAccess(RdmaLink link, Rig rig, SendQueue sends, Holds afterQueuePair) {
        this.link = link;
        protection = rig.protection;
        onPinned = new Signal(rig.context.loop(), () -> {
            link.awaitRoom();
            link.onProgress();
        });
        transfers = new Transfers(rig, sends);
        BindGate gate = protection.capabilities.repeatsBinds() ? new BindGate(rig, sends, afterQueuePair) : null;
        exposures = new Exposures(link, rig, sends, gate, onPinned);
    }

    @Override
    public Pinning pin(Memory memory, boolean cardWrites) {
        return link.isUsable() ? protection.pin(memory, cardWrites, onPinned) : Pinning.REFUSED;
    }

    @Override
    public boolean hasAtomics() {
        return hasAtomics(protection.capabilities);
    }

    @Override
    public boolean writesCompleteInPlace() {
        return protection.capabilities.completionMeansPlaced();
    }

    /** Results land in the link's own block, which a card that wants remote rights on a sink could not write. */
    static boolean hasAtomics(Capabilities can) {
        return can.atomics() && !can.readSinkNeedsRemoteWrite();
    }

    @Override
    public boolean start(Transfer transfer) {
        try {
            if (link.maySendNow() && transfers.stage(transfer)) {
                return true;
            }
            link.awaitRoom();
            link.pumpAtEndOfTurn();
        } catch (CardException | OutOfMemoryError failure) {
            link.failOnCall(failure);
        } catch (FarwireException failure) {
            link.fail(failure);
        }
        return false;
    }

    @Override
    public void expose(Exposure exposure) {
        exposures.expose(exposure);
    }

    @Override
    public void withdraw(Exposure exposure) {
        exposures.withdraw(exposure);
    }

    /** Goes on with the exposures that had to wait. */
    void resume() {
        exposures.resume();
    }

    /** Where a completion does not prove that the peer has the data, stages a request whose completion does. */
    void provePlacement() {
        transfers.provePlacement();
    }

    void knock(boolean signal) {
        transfers.knock(signal);
    }

    boolean isBusy() {
        return exposures.isBusy();
    }

    /** No request of theirs may be outstanding, unless the queue pair is closed. */
    void close() {
        transfers.close();
        exposures.close();
    }
}
