package io.farwire.sim.campaign;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.PathStats;
import io.farwire.SendResult;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The application at one end of a connection: it acts at random, and holds the connection to its promise. */
final class Application implements Handler {
    private static final Pattern UNCONFIRMED = Pattern.compile("did not confirm (\\d+) message");

    final Run run;
    final SimNode simNode;
    final Sending sending;
    final Receiving receiving;
    final RegionUse regionUse;
    Application partner;
    Connection connection;

    private final InvariantChecker invariants;
    private final Choices draw;
    private final String name;
    private final List<FarwireException> unexplained = new ArrayList<>();
    private final Set<FarwireException> refusals = new HashSet<>();
    private final int burstiness;
    private final int regionShare;
    private int actionsLeft;
    private InvariantChecker.Debt script;
    private FarwireException cause;
    private boolean awaitsWritable;
    private boolean stoppedSending;
    private boolean closing;
    private boolean aborted;
    private int openCallbacks;

    Application(Run run, SimNode simNode, String name) {
        this.run = run;
        this.simNode = simNode;
        this.name = name;
        invariants = run.invariants;
        draw = run.draw;
        sending = new Sending(this);
        receiving = new Receiving(this);
        regionUse = new RegionUse(this);
        actionsLeft = draw.oneIn(8) ? 0 : draw.between(1, draw.oneIn(16) ? 150 : 24);
        burstiness = draw.spread(1, 16);
        regionShare = draw.oneIn(2) ? 0 : draw.between(1, 6);
    }

    boolean isOpen() {
        return connection != null && cause == null;
    }

    /** Runs an action later, if the connection is then open: on its loop, or as another thread would. */
    void later(long nanos, Runnable action) {
        Runnable ifOpen = () -> {
            if (isOpen()) {
                action.run();
            }
        };
        run.sim.after(nanos, () -> {
            if (isOpen() && draw.oneIn(2)) {
                connection.executor().execute(ifOpen);
            } else {
                ifOpen.run();
            }
        });
    }

    /** With a small budget, a call from another thread could wait for memory, and the simulation has only one. */
    void whereNothingWaits(Runnable call) {
        if (simNode.hasAmpleBudget() || ((EventLoop) connection.executor()).inLoop()) {
            call.run();
            return;
        }
        InvariantChecker.Debt debt = invariants.owe(this, "a call on the loop");
        boolean queued = ((EventLoop) connection.executor()).submit(() -> {
            debt.end();
            if (isOpen()) {
                call.run();
            }
        });
        if (!queued) {
            debt.end();
        }
    }

    private void followScript() {
        for (int burst = draw.between(1, burstiness); burst > 0; burst--) {
            act();
        }
        if (actionsLeft > 0) {
            later(draw.gapNanos(), this::followScript);
        } else {
            endScript();
            if (draw.oneIn(6)) {
                later(draw.gapNanos(), this::stop);
            }
        }
    }

    private void endScript() {
        if (script != null) {
            script.end();
            script = null;
        }
    }

    boolean hasTraffic() {
        return isOpen() && !sending.isSettled();
    }

    /** Whether it ended other than in good order. */
    boolean brokeOff() {
        return cause != null && cause.code() != Code.CLOSED && cause.code() != Code.CLOSED_EARLY;
    }

    /** Its word of that may have been lost with the paths. */
    private boolean hasAborted() {
        return cause != null && cause.code() == Code.ABORTED;
    }

    long cardsUsed() {
        return connection == null
                ? 1
                : connection.paths().stream()
                        .filter(path -> path.device().isPresent())
                        .count();
    }

    /** Does the next thing, if any is left. */
    void act() {
        if (actionsLeft == 0) {
            return;
        }
        actionsLeft--;
        if (draw.below(8) < regionShare) {
            regionUse.act();
        } else if (draw.oneIn(16)) {
            receiving.pauseAWhile();
        } else if (draw.oneIn(200)) {
            stop();
        } else {
            sending.act();
        }
    }

    private void stop() {
        stoppedSending = true;
        switch (draw.below(5)) {
            case 0 -> abort();
            case 1, 2 -> sending.drain();
            default -> {
                regionUse.burst();
                close();
            }
        }
    }

    private void abort() {
        invariants.trace(this, "aborts", "");
        run.aborted = true;
        aborted = true;
        connection.abort();
    }

    void abortIfOutOfMemory(Runnable call) {
        try {
            call.run();
        } catch (SimNode.OutOfMemory _) {
            abort();
        }
    }

    /** On the loop, since elsewhere it would wait. */
    void close() {
        closing = true;
        InvariantChecker.Debt debt = invariants.owe(this, "a close");
        connection.executor().execute(connection::close);
        var _ = connection.closed().thenRun(debt::end);
    }

    /** An offer that found no memory counts as one that nothing will follow. */
    SendResult attempt(Supplier<SendResult> offer) {
        return orIfOutOfMemory(offer, SendResult.CLOSED);
    }

    /** As {@link #attempt}, for a call that returns a future. */
    <T> CompletableFuture<T> start(Supplier<CompletableFuture<T>> call) {
        CompletableFuture<T> started = orIfOutOfMemory(call, null);
        return started != null
                ? started
                : CompletableFuture.failedFuture(Failures.undelivered(Code.LIMIT, "No memory."));
    }

    /** Returns whether an offer was accepted. */
    boolean accepted(SendResult result) {
        invariants.trace(this, "is answered", result);
        invariants.reach(result.name());
        awaitsWritable |= result == SendResult.FULL;
        return result == SendResult.ACCEPTED;
    }

    /** Books an operation with a callback, which has to run once and before {@link #onClosed}, if it is accepted. */
    Runnable expectCallback(String what) {
        InvariantChecker.Debt debt = invariants.owe(this, what);
        openCallbacks++;
        return () -> {
            openCallbacks--;
            debt.end();
        };
    }

    /** Books an operation with a future. The sequel is given its value, or its failure. */
    <T> void expect(String what, CompletableFuture<T> future, BiConsumer<T, FarwireException> sequel) {
        if (future.isCompletedExceptionally() && future.exceptionNow() instanceof FarwireException refusal) {
            refusals.add(refusal);
        }
        InvariantChecker.Debt debt = invariants.owe(this, what);
        var _ = future.whenComplete((value, thrown) -> {
            debt.end();
            try {
                Throwable failure = thrown instanceof CompletionException ? thrown.getCause() : thrown;
                sequel.accept(
                        value,
                        failure instanceof CancellationException
                                ? Failures.undelivered(Code.CANCELLED, "On purpose.")
                                : (FarwireException) failure);
            } catch (RuntimeException bug) {
                invariants.object(what + " of " + this + " ended badly", bug);
            }
        });
    }

    /** Makes a call that may find no memory, in which case it must have had no effect. */
    <T> T orIfOutOfMemory(Supplier<T> call, T instead) {
        try {
            return call.get();
        } catch (SimNode.OutOfMemory _) {
            invariants.reach("call out of memory");
            return instead;
        }
    }

    /** Whether either application has begun to end the connection, or to take no more sends on it. */
    boolean isEnding() {
        return closing || partner.closing || simNode.isLeaving() || partner.simNode.isLeaving();
    }

    /** An application makes at most three grants, and as many lookups. */
    boolean mayReachGrantLimit() {
        return Math.min(simNode.config.get(AllSettings.MAX_GRANTS), partner.simNode.config.get(AllSettings.MAX_GRANTS))
                        < 3
                || Math.min(
                                simNode.config.get(AllSettings.MAX_OPERATIONS),
                                partner.simNode.config.get(AllSettings.MAX_OPERATIONS))
                        < 3;
    }

    /** A reason that an operation may give only if {@code applies}. */
    static Code when(boolean applies, Code code) {
        return applies ? code : null;
    }

    /**
     * An operation may be refused at once, as full or as closing. One that was accepted may fail for the reasons given,
     * and otherwise only with a connection that has failed.
     */
    void failed(FarwireException failure, Code... ownReasons) {
        Code code = failure.code();
        invariants.trace(this, "sees an operation fail:", code);
        boolean refused = refusals.contains(failure)
                && failure.isSafeToRetry()
                && (code == Code.LIMIT || (code == Code.CLOSED && (isEnding() || stoppedSending)));
        if (refused || Arrays.asList(ownReasons).contains(code)) {
            invariants.reach("operation " + code);
        } else if (cause == null) {
            unexplained.add(failure);
        } else if (code != cause.code() || code == Code.CLOSED) {
            invariants.object(this + " had an operation fail with " + code + " for no reason", failure);
        }
    }

    /** Whether nothing more has to happen at this end. */
    boolean isSettled() {
        return !isOpen()
                || (partner.isOpen()
                        && unexplained.isEmpty()
                        && sending.isSettled()
                        && (!awaitsWritable || stoppedSending));
    }

    private void enter() {
        invariants.check(isOpen(), this, "was called before it was opened, or after it was closed");
    }

    @Override
    public void onOpen(Connection opened) {
        invariants.check(connection == null, this, "was opened twice");
        invariants.trace(this, "opens on", opened.transport());
        invariants.reach("open on " + opened.transport());
        opened.fallbacks().forEach(fallback -> invariants.reach("fallback " + fallback.reason()));
        connection = opened;
        script = invariants.owe(this, "the script");
        if (draw.oneIn(2)) {
            followScript();
        } else {
            later(draw.gapNanos(), this::followScript);
        }
    }

    @Override
    public void onMessage(Connection from, Message message) {
        enter();
        receiving.onMessage(message);
    }

    @Override
    public void onRequest(Connection from, Message request) {
        onMessage(from, request);
    }

    @Override
    public void onCancel(Connection from, long requestId) {
        enter();
        invariants.reach("onCancel");
    }

    @Override
    public Buffer onLargeMessage(Connection from, long length) {
        enter();
        return receiving.onLargeMessage(length);
    }

    @Override
    public void onWritable(Connection from) {
        enter();
        invariants.reach("onWritable");
        awaitsWritable = false;
        act();
    }

    @Override
    public void onGoingAway(Connection from) {
        enter();
        invariants.reach("onGoingAway");
    }

    @Override
    public void onError(Connection from, Throwable error) {
        enter();
        if (error instanceof Receiving.Tantrum || error instanceof SimNode.OutOfMemory) {
            invariants.reach("onError");
        } else {
            invariants.object("A callback of " + this + " threw", error);
        }
    }

    @Override
    public void onClosed(Connection from, FarwireException why) {
        enter();
        cause = why;
        invariants.trace(this, "is closed:", why.code() + ", " + why.getMessage());
        invariants.reach("closed " + why.code());
        invariants.reach("several cards", cardsUsed() / 2);
        invariants.reach(
                "card and socket",
                from.paths().stream().map(PathStats::transport).distinct().count() / 2);
        endScript();
        invariants.check(openCallbacks == 0, this, "was closed before each of its operations had ended");
        invariants.check(from.trySend(new byte[1]) == SendResult.CLOSED, this, "could send after it was closed");
        unexplained.forEach(this::failed);
        if (!mayEndWith(why.code())) {
            invariants.object(this + " was closed with " + why.code() + " for no reason", why);
        }
    }

    private boolean mayEndWith(Code code) {
        return switch (code) {
            case CLOSED -> true;
            case CLOSED_EARLY -> partner.receiving.hasEverStopped();
            case ABORTED -> run.aborted;
            case PEER_ABORTED, PEER_LOST, LINK_FAILED ->
                run.aborted
                        || run.isHarmful()
                        || run.mayDieOfReset(connection)
                        || (partner.connection == null && run.mayRefuse());
            case PEER_SILENT, TIMED_OUT ->
                run.faultLevel.outlastsTimeouts()
                        || run.mayDieOfReset(connection)
                        || run.mayStayWithoutPath()
                        || (run.faultLevel == FaultLevel.FAILING_PATHS && partner.hasAborted());
            case LIMIT -> run.faultLevel.outlastsTimeouts() && simNode.hasJustHadWaiters();
            case NO_MEMORY -> run.isHarmful();
            default -> false;
        };
    }

    /** Once both ends have ended. */
    void checkNothingWasLost() {
        invariants.check(!isOpen(), this, "was never closed");
        if (cause != null && cause.code() == Code.CLOSED) {
            invariants.check(sending.isSettled(), this, "was closed in good order, but its messages were lost");
            invariants.check(
                    partner.sending.isSettled() || (receiving.hasEverStopped() && partner.cause.code() != Code.CLOSED),
                    this,
                    "was closed in good order, but its peer's messages were lost");
        }
        if (cause != null) {
            checkCloseTellsTheTruth();
        }
    }

    private void checkCloseTellsTheTruth() {
        long lost = sending.lostMessages();
        try {
            connection.close();
            boolean waived = aborted || (run.aborted && simNode.isLeaving());
            invariants.check(lost == 0 || waived, this, "lost messages, and close() did not say so");
        } catch (UncheckedIOException thrown) {
            invariants.reach("close threw");
            Matcher count = UNCONFIRMED.matcher(thrown.getMessage());
            long reported = count.find() ? Long.parseLong(count.group(1)) : 0;
            invariants.check(
                    cause.code() != Code.CLOSED && reported >= lost, this, "lost " + lost + " and was told: " + thrown);
        }
    }

    String describe() {
        return "%s: %s, %s%s, unexplained failures %s"
                .formatted(
                        this,
                        connection == null ? "never opened" : cause == null ? "open" : cause.code(),
                        sending.isSettled() ? "all delivered" : "messages undelivered",
                        awaitsWritable ? ", awaits onWritable" : "",
                        unexplained);
    }

    @Override
    public String toString() {
        return name;
    }
}
