package io.farwire.internal.transport.rdma.rma;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.transport.Transfer;
import io.farwire.internal.transport.rdma.datapath.SendQueue;
import io.farwire.internal.transport.rdma.device.Capabilities;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.link.QueuePairResources;
import io.farwire.internal.transport.rdma.link.RdmaLink;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;

/** A link's one-sided operations. On a broken link they do nothing, since its closing ends them all. */
public final class RdmaRemoteAccess implements RemoteAccess {
    private final RdmaLink link;
    private final RegistrationCache protection;
    private final CoalescingTask onPinned;
    private final TransferScheduler transfers;
    private final MemoryWindows exposures;

    public RdmaRemoteAccess(RdmaLink link, QueuePairResources rig, SendQueue sends, RefCountedScope afterQueuePair) {
        this.link = link;
        protection = rig.protection;
        onPinned = new CoalescingTask(rig.context.loop(), () -> {
            link.awaitSpace();
            link.onProgress();
        });
        transfers = new TransferScheduler(rig, sends);
        BindFence gate = protection.capabilities.repeatsBinds() ? new BindFence(rig, sends, afterQueuePair) : null;
        exposures = new MemoryWindows(link, rig, sends, gate, onPinned);
    }

    @Override
    public Registration register(Memory memory, boolean cardWrites) {
        return link.isUsable() ? protection.register(memory, cardWrites, onPinned) : Registration.REFUSED;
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
            link.awaitSpace();
            link.pumpAtEndOfTurn();
        } catch (DeviceException | OutOfMemoryError failure) {
            link.failOnCall(failure);
        } catch (FarwireException failure) {
            link.fail(failure);
        }
        return false;
    }

    @Override
    public void expose(RemoteWindow exposure) {
        exposures.expose(exposure);
    }

    @Override
    public void withdraw(RemoteWindow exposure) {
        exposures.withdraw(exposure);
    }

    /** Goes on with the exposures that had to wait. */
    public void resume() {
        exposures.resume();
    }

    /** Where a completion does not prove that the peer has the data, stages a request whose completion does. */
    public void provePlacement() {
        transfers.provePlacement();
    }

    public void stageEmptyWrite(boolean signal) {
        transfers.stageEmptyWrite(signal);
    }

    public boolean isBusy() {
        return exposures.isBusy();
    }

    /** No request of theirs may be outstanding, unless the queue pair is closed. */
    public void close() {
        transfers.close();
        exposures.close();
    }
}
