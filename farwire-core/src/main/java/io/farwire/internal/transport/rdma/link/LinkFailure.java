package io.farwire.internal.transport.rdma.link;

import io.farwire.FarwireException;
import io.farwire.internal.transport.rdma.device.CompletionStatus;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.verbs.Errno;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Why a link broke. The first sign is often only an echo of the real cause, which may then replace it. */
final class LinkFailure {

    /** How iWARP cards refuse a post once their connection has ended. */
    private static final Set<Errno> DISCONNECTED = Set.of(Errno.EINVAL, Errno.EIO, Errno.ENOTCONN);

    private final OpenDevice device;
    private final boolean isIwarp;
    private final Runnable report;
    private @Nullable Consumer<Runnable> causeFinder;
    private @Nullable FarwireException cause;
    private boolean isGuess;

    /** @param report has the link tell its receiver, soon */
    LinkFailure(OpenDevice device, boolean isIwarp, Runnable report) {
        this.report = report;
        this.device = device;
        this.isIwarp = isIwarp;
    }

    /** Null while the link works. */
    @Nullable
    FarwireException cause() {
        return cause;
    }

    void record(FarwireException known) {
        if (cause == null || isGuess) {
            cause = known;
            isGuess = false;
        }
    }

    /** Records a completion with an error, and returns whether its cause is certain. */
    boolean recordCompletion(int status) {
        if (status == CompletionStatus.REMOTE_ACCESS) {
            // A range stays open until this end releases it, or the peer closes the link.
            record(RdmaFailures.keyRefused(device.name()));
            return true;
        }
        boolean isEcho = status == CompletionStatus.FLUSHED
                || (status == CompletionStatus.LOCAL_OPERATION
                        && device.capabilities().info().blamesSendForReset());
        if (!isEcho) {
            record(RdmaFailures.ofCompletion(device.name(), status));
            return true;
        }
        if (cause == null) {
            // A flush is only the echo of something else, on iWARP most often a disconnect.
            guess(isIwarp ? RdmaFailures.peerLeft() : RdmaFailures.ofCompletion(device.name(), status));
        }
        return false;
    }

    /** Records a call that threw, which on some cards is merely the first sign of a disconnect. Returns as above. */
    boolean recordCall(Throwable failure) {
        if (RdmaFailures.isShortage(failure)) {
            record(RdmaFailures.of(failure));
            return true;
        }
        boolean hasEnded = isIwarp && failure instanceof DeviceException card && DISCONNECTED.contains(card.errno());
        guess(hasEnded ? RdmaFailures.peerLeft() : RdmaFailures.ofCall(failure));
        return false;
    }

    /** Follows each record. While the link connects, a guess waits for the connection manager's better cause. */
    void announce(boolean isCertain, boolean isFirstSign, boolean isConnecting) {
        if (isCertain || (!isConnecting && causeFinder == null)) {
            report.run();
        } else if (isFirstSign && causeFinder != null) {
            causeFinder.accept(report);
        }
    }

    /** Has a mere guess wait until {@code finder}, which may know better, runs its argument. */
    void consultBeforeGuessing(Consumer<Runnable> finder, boolean isBroken) {
        causeFinder = finder;
        if (isBroken) {
            finder.accept(report);
        }
    }

    private void guess(FarwireException likely) {
        // An event may tell more.
        device.drainEvents();
        if (cause == null) {
            cause = likely;
            isGuess = true;
        }
    }
}
