package io.farwire.internal.connection;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A connection as its node sees it. Only its loop's thread may use what does not say otherwise. */
public final class ManagedConnection {

    private final Connection connection;
    private final Runnable opening;
    private final HandlerDispatcher dispatcher;
    private final Lifecycle lifecycle;
    private final SyncMarkers syncs;
    private final CloseReport report;
    private final ConnectionScheduler scheduler;
    private final ConnectionGauges gauges;

    ManagedConnection(
            Connection connection,
            Runnable opening,
            HandlerDispatcher dispatcher,
            Lifecycle lifecycle,
            SyncMarkers syncs,
            CloseReport report,
            ConnectionScheduler scheduler,
            ConnectionGauges gauges) {
        this.connection = connection;
        this.opening = opening;
        this.dispatcher = dispatcher;
        this.lifecycle = lifecycle;
        this.syncs = syncs;
        this.report = report;
        this.scheduler = scheduler;
        this.gauges = gauges;
    }

    /** Takes over the links, from their next frame on, and calls {@code onOpen}. */
    public void open() {
        try {
            opening.run();
        } catch (RuntimeException | Error thrown) {
            crash(thrown);
        }
        dispatcher.opened();
    }

    /** Any thread. */
    public Connection connection() {
        return connection;
    }

    /** Any thread. */
    public ConnectionGauges gauges() {
        return gauges;
    }

    /** Any thread. */
    public Loss loss() {
        return report.loss();
    }

    /** What is unconfirmed so far, for a closer that stops waiting, or null. Any thread. */
    public @Nullable FarwireException unconfirmed(Code code, String why) {
        return report.unfinished(code, why);
    }

    /** Completes once the peer has taken what has been sent so far, and fails if it stops taking it. */
    public CompletableFuture<Void> whenConfirmed() {
        return syncs.flush();
    }

    /** Closes once the peer has been told, and has had its replies. */
    public void goAway() {
        lifecycle.shutDown();
    }

    public void crash(Throwable thrown) {
        scheduler.crash(thrown);
    }
}
