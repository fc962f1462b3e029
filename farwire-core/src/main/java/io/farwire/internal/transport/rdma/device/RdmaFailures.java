package io.farwire.internal.transport.rdma.device;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.verbs.Errno;
import java.io.UncheckedIOException;

/** Turns what goes wrong with a card into what an application is told. */
public final class RdmaFailures {
    private RdmaFailures() {}

    public static FarwireException of(Throwable failure) {
        String message = String.valueOf(failure.getMessage());
        return switch (failure) {
            case FarwireException known -> known;
            case ProtocolViolation violation -> violation.toFailure();
            case DeviceException card -> new FarwireException(codeOf(card), message, card);
            case UncheckedIOException carrier when carrier.getCause() instanceof FarwireException known -> known;
            case OutOfMemoryError full -> new FarwireException(Code.NO_MEMORY, "Out of memory: " + message, full);
            default -> new FarwireException(Code.LOCAL_ERROR, "The RDMA transport failed: " + failure, failure);
        };
    }

    private static Code codeOf(DeviceException failure) {
        return isOutOfMemory(failure) ? Code.NO_MEMORY : failure.isShortage() ? Code.LOCAL_ERROR : Code.LINK_FAILED;
    }

    /** Whether this host ran short of something, so that neither the device nor the peer is to blame. */
    public static boolean isShortage(Throwable failure) {
        return failure instanceof OutOfMemoryError || (failure instanceof DeviceException card && card.isShortage());
    }

    /** A locked-memory limit of zero gives EPERM. */
    public static boolean isOutOfMemory(DeviceException failure) {
        return failure.errno() == Errno.ENOMEM || failure.errno() == Errno.EPERM;
    }

    public static FarwireException ofCall(Throwable failure) {
        return new FarwireException(Code.LINK_FAILED, String.valueOf(failure.getMessage()), failure);
    }

    public static FarwireException ofCompletion(String device, int status) {
        return new FarwireException(
                Code.LINK_FAILED,
                "The RDMA link on %s failed: %s.".formatted(device, CompletionStatus.describe(status)));
    }

    public static FarwireException peerLeft() {
        return new FarwireException(Code.PEER_LOST, "The peer closed its end of the RDMA link, or its process ended.");
    }

    public static FarwireException keyRefused(String device) {
        return new FarwireException(
                Code.PEER_LOST,
                "The peer's card refused a key on %s, as it does once the peer has closed its end of the RDMA link."
                        .formatted(device));
    }

    public static FarwireException deviceGone(String device) {
        return new FarwireException(
                Code.LINK_FAILED,
                "The RDMA device %s failed or was removed. 'rdma link' shows when it is back, and the kernel's log why it went."
                        .formatted(device));
    }
}
