package io.farwire.internal.transport.rdma.rma;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.transport.Transfer;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import org.jspecify.annotations.Nullable;

/** A link's one-sided operations. On a broken link they do nothing, since its closing ends them all. */
public final class RdmaRemoteAccess implements RemoteAccess {
    private final LinkState link;
    private final Capabilities capabilities;
    private final RegistrationCache registrations;
    private final CoalescingTask onRegistered;
    private final TransferScheduler transfers;
    private final MemoryWindows windows;
    private final @Nullable ReadBuffer readBuffer;

    public RdmaRemoteAccess(
            LinkState link,
            RegistrationCache registrations,
            Capabilities capabilities,
            TransferScheduler transfers,
            MemoryWindows windows,
            @Nullable ReadBuffer readBuffer,
            CoalescingTask onRegistered) {
        this.link = link;
        this.registrations = registrations;
        this.capabilities = capabilities;
        this.transfers = transfers;
        this.windows = windows;
        this.readBuffer = readBuffer;
        this.onRegistered = onRegistered;
    }

    @Override
    public Registration register(Memory memory, boolean cardWrites) {
        if (!link.isUsable()) {
            return Registration.REFUSED;
        }
        return cardWrites && readBuffer != null
                ? readBuffer.prepare()
                : registrations.register(memory, cardWrites, onRegistered);
    }

    @Override
    public boolean hasAtomics() {
        return hasAtomics(capabilities);
    }

    @Override
    public boolean writesCompleteInPlace() {
        return capabilities.info().completionMeansPlaced();
    }

    /** Results land in the link's own block, which a card that wants remote rights on a sink could not write. */
    static boolean hasAtomics(Capabilities can) {
        return can.info().atomics() && !can.info().readSinkNeedsRemoteWrite();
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
        }
        return false;
    }

    @Override
    public boolean hasWindows() {
        return capabilities.windows();
    }

    @Override
    public boolean canBind(Memory memory, long length) {
        return windows.canBind(memory, length);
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

    /** Whether the peer may have a key to some of this end's memory. */
    public boolean isExposing() {
        return windows.isExposing();
    }

    /**
     * Gives up its windows and registrations, which a worker ends by releasing {@code scope}. No one-sided request may be
     * outstanding by then, unless the queue pair is closed.
     */
    public void handOver(RefCountedScope scope) {
        windows.handOver(scope);
        if (readBuffer != null) {
            readBuffer.handOver(scope);
        }
    }
}
