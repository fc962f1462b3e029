package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.Status;
import io.farwire.internal.wire.Violation;

/** Turns what goes wrong with a card into what an application is told. */
final class Failures {
    private Failures() {}

    static FarwireException of(Throwable failure) {
        String message = String.valueOf(failure.getMessage());
        return switch (failure) {
            case FarwireException known -> known;
            case Violation violation -> violation.toFailure();
            case CardException card ->
                new FarwireException(isShortage(card) ? Code.NO_MEMORY : Code.LINK_FAILED, message, card);
            case OutOfMemoryError full -> new FarwireException(Code.NO_MEMORY, "Out of memory: " + message, full);
            default -> new FarwireException(Code.LOCAL_ERROR, "The RDMA transport failed: " + failure, failure);
        };
    }

    static boolean isShortage(CardException failure) {
        return failure.errno() == CardException.ENOMEM || failure.errno() == CardException.EPERM;
    }

    static FarwireException ofCompletion(String device, int status) {
        return new FarwireException(
                Code.LINK_FAILED, "The RDMA link on %s failed: %s.".formatted(device, Status.describe(status)));
    }

    static FarwireException peerLeft() {
        return new FarwireException(Code.PEER_LOST, "The peer closed its end of the RDMA link, or its process ended.");
    }

    static FarwireException deviceGone(String device) {
        return new FarwireException(
                Code.LINK_FAILED,
                "The RDMA device %s failed or was removed. Connect again once 'rdma link' shows it.".formatted(device));
    }

    static FarwireException notWritable() {
        return new FarwireException(
                Code.ACCESS_DENIED,
                "This memory can be pinned only for reading: it is read-only, or a mapped file, and Linux refuses to pin a disk-backed mapping for writing. Grant only READ, or use memory that Farwire allocates or a file on tmpfs.");
    }
}
