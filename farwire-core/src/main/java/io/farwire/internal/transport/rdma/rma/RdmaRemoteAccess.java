package io.farwire.internal.transport.rdma.rma;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.transport.Transfer;
import io.farwire.internal.transport.rdma.device.Capabilities;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;

/** A link's one-sided operations. On a broken link they do nothing, since its closing ends them all. */
public final class RdmaRemoteAccess implements RemoteAccess {
    private final LinkState link;
    private final Capabilities capabilities;
    private final RegistrationCache registrations;
    private final CoalescingTask onRegistered;
    private final TransferScheduler transfers;
    private final MemoryWindows windows;

    public RdmaRemoteAccess(
            LinkState link,
            RegistrationCache registrations,
            Capabilities capabilities,
            TransferScheduler transfers,
            MemoryWindows windows,
            CoalescingTask onRegistered) {
        this.link = link;
        this.registrations = registrations;
        this.capabilities = capabilities;
        this.transfers = transfers;
        this.windows = windows;
        this.onRegistered = onRegistered;
    }

    @Override
    public Registration register(Memory memory, boolean cardWrites) {
        return link.isUsable() ? registrations.register(memory, cardWrites, onRegistered) : Registration.REFUSED;
    }

    @Override
    public boolean hasAtomics() {
        return hasAtomics(capabilities);
    }

    @Override
    public boolean writesCompleteInPlace() {
        return capabilities.completionMeansPlaced();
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
            link.pumpLater();
        } catch (DeviceException | OutOfMemoryError failure) {
            link.failOnCall(failure);
        } catch (FarwireException failure) {
            link.fail(failure);
        }
        return false;
    }

    @Override
    public void expose(RemoteWindow exposure) {
        windows.expose(exposure);
    }

    @Override
    public void withdraw(RemoteWindow exposure) {
        windows.withdraw(exposure);
    }

    /** Goes on with the exposures that had to wait. */
    public void resume() {
        windows.resume();
    }

    /** Where a completion does not prove that the peer has the data, stages a request whose completion does. */
    public void provePlacement() {
        transfers.provePlacement();
    }

    public void stageEmptyWrite(boolean signal) {
        transfers.stageEmptyWrite(signal);
    }

    public boolean isBusy() {
        return windows.isBusy();
    }

    /** No one-sided request may be outstanding, unless the queue pair is closed. */
    public void close() {
        transfers.close();
        windows.close();
    }
}
