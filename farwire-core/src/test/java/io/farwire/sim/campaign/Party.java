package io.farwire.sim.campaign;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.SendResult;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;

/** The application at one end of a connection: it acts at random, and holds the connection to its promise. */
final class Party implements Handler {
    final Run run;
    final Member member;
    final Sending sending;
    final Receiving receiving;
    final Leasing leasing;
    Party partner;
    Connection connection;

    private final Referee referee;
    private final Draw draw;
    private final String name;
    private final List<FarwireException> unexplained = new ArrayList<>();
    private final int burstiness;
    private final int leasingShare;
    private int actionsLeft;
    private Referee.Debt script;
    private FarwireException cause;
    private boolean awaitsWritable;
    private boolean stoppedSending;
    private int openCallbacks;

    Party(Run run, Member member, String name) {
        this.run = run;
        this.member = member;
        this.name = name;
        referee = run.referee;
        draw = run.draw;
        sending = new Sending(this);
        receiving = new Receiving(this);
        leasing = new Leasing(this);
        actionsLeft = draw.oneIn(8) ? 0 : draw.between(1, draw.oneIn(16) ? 150 : 24);
        burstiness = draw.spread(1, 16);
        leasingShare = draw.oneIn(2) ? 0 : draw.between(1, 6);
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

    /** Does the next thing, if any is left. */
    void act() {
        if (actionsLeft == 0) {
            return;
        }
        actionsLeft--;
        if (draw.below(8) < leasingShare) {
            leasing.act();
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
            case 0 -> {
                referee.trace(this, "aborts", "");
                run.aborted = true;
                connection.abort();
            }
            case 1, 2 -> sending.drain();
            default -> {
                leasing.burst();
                close();
            }
        }
    }

    /** On the loop, since elsewhere it would wait. */
    void close() {
        Referee.Debt debt = referee.owe(this, "a close");
        connection.executor().execute(connection::close);
        var _ = connection.closed().thenRun(debt::end);
    }

    /** Returns whether an offer was accepted. */
    boolean accepted(SendResult result) {
        referee.trace(this, "is answered", result);
        referee.reach(result.name());
        awaitsWritable |= result == SendResult.FULL;
        return result == SendResult.ACCEPTED;
    }

    /** Books an operation with a callback, which has to run once and before {@link #onClosed}, if it is accepted. */
    Runnable expectCallback(String what) {
        Referee.Debt debt = referee.owe(this, what);
        openCallbacks++;
        return () -> {
            openCallbacks--;
            debt.end();
        };
    }

    /** Books an operation with a future. The sequel is given its value, or its failure. */
    <T> void expect(String what, CompletableFuture<T> future, BiConsumer<T, FarwireException> sequel) {
        Referee.Debt debt = referee.owe(this, what);
        var _ = future.whenComplete((value, thrown) -> {
            debt.end();
            try {
                sequel.accept(
                        value, (FarwireException) (thrown instanceof CompletionException ? thrown.getCause() : thrown));
            } catch (RuntimeException bug) {
                referee.object(what + " of " + this + " ended badly", bug);
            }
        });
    }

    /** An operation may fail for a reason of its own, as full or as closing, or else only with its connection. */
    void failed(FarwireException failure, Code... ownReasons) {
        Code code = failure.code();
        referee.trace(this, "sees an operation fail:", code);
        if (code == Code.LIMIT || code == Code.CLOSED || List.of(ownReasons).contains(code)) {
            referee.reach("operation " + code);
        } else if (cause == null) {
            unexplained.add(failure);
        } else if (code != cause.code()) {
            referee.object(this + " had an operation fail with " + code + " for no reason", failure);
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
        referee.check(isOpen(), this, "was called before it was opened, or after it was closed");
    }

    @Override
    public void onOpen(Connection opened) {
        referee.check(connection == null, this, "was opened twice");
        referee.trace(this, "opens on", opened.transport());
        referee.reach("open on " + opened.transport());
        opened.fallbacks().forEach(fallback -> referee.reach("fallback " + fallback.reason()));
        connection = opened;
        script = referee.owe(this, "the script");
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
        referee.reach("onCancel");
    }

    @Override
    public Buffer onLargeMessage(Connection from, long length) {
        enter();
        return receiving.onLargeMessage(length);
    }

    @Override
    public void onWritable(Connection from) {
        enter();
        referee.reach("onWritable");
        awaitsWritable = false;
        act();
    }

    @Override
    public void onGoingAway(Connection from) {
        enter();
        referee.reach("onGoingAway");
    }

    @Override
    public void onError(Connection from, Throwable error) {
        enter();
        if (error instanceof Receiving.Tantrum) {
            referee.reach("onError");
        } else {
            referee.object("A callback of " + this + " threw", error);
        }
    }

    @Override
    public void onClosed(Connection from, FarwireException why) {
        enter();
        cause = why;
        referee.trace(this, "is closed:", why.code() + ", " + why.getMessage());
        referee.reach("closed " + why.code());
        endScript();
        referee.check(openCallbacks == 0, this, "was closed before each of its operations had ended");
        referee.check(from.trySend(new byte[1]) == SendResult.CLOSED, this, "could send after it was closed");
        unexplained.forEach(this::failed);
        if (!mayEndWith(why.code())) {
            referee.object(this + " was closed with " + why.code() + " for no reason", why);
        }
    }

    private boolean mayEndWith(Code code) {
        return switch (code) {
            case CLOSED -> true;
            case CLOSED_EARLY -> partner.receiving.hasEverStopped();
            case ABORTED -> run.aborted;
            case PEER_ABORTED, PEER_LOST, LINK_FAILED ->
                run.aborted || run.isHarmful() || (partner.connection == null && run.mayRefuse());
            case PEER_SILENT, TIMED_OUT -> run.weather == Weather.HARSH || run.weather == Weather.IMPATIENT;
            case NO_MEMORY -> run.isHarmful();
            default -> false;
        };
    }

    /** Once both ends have ended. */
    void checkNothingWasLost() {
        referee.check(!isOpen(), this, "was never closed");
        if (cause != null && cause.code() == Code.CLOSED) {
            referee.check(sending.isSettled(), this, "was closed in good order, but its messages were lost");
            referee.check(
                    partner.sending.isSettled() || receiving.hasEverStopped(),
                    this,
                    "was closed in good order, but its peer's messages were lost");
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
