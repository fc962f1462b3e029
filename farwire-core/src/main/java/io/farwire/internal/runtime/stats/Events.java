package io.farwire.internal.runtime.stats;

import io.farwire.Connection;
import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.PathStats;
import io.farwire.Transport;
import java.net.InetSocketAddress;
import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;

/** The Flight Recorder events. */
final class Events {
    @Category("Farwire")
    @StackTrace(false)
    abstract static class ConnectionEvent extends Event {
        @Label("Peer")
        String peer = "";

        @Label("Transport")
        String transport = "";

        void commit(InetSocketAddress address, Transport carrier) {
            peer = address.toString();
            transport = carrier.toString();
            commit();
        }
    }

    @Name("io.farwire.Connect")
    @Label("Connect")
    static final class Connected extends ConnectionEvent {}

    @Name("io.farwire.Fallback")
    @Label("Transport Passed Over")
    static final class PassedOver extends ConnectionEvent {
        @Label("Reason")
        String reason = "";

        @Label("Detail")
        String detail = "";
    }

    @Name("io.farwire.Stall")
    @Label("Stall for Credit")
    static final class Stalled extends ConnectionEvent {
        @Label("Stalled")
        @Timespan
        long stalled;
    }

    @Name("io.farwire.PathChange")
    @Label("Path Added or Failed")
    static final class PathChanged extends ConnectionEvent {
        @Label("Device")
        String device = "";

        @Label("Up")
        boolean up;

        @Label("Detail")
        String detail = "";
    }

    @Name("io.farwire.Close")
    @Label("Close")
    static final class Closed extends ConnectionEvent {
        @Label("Code")
        String code = "";

        @Label("Detail")
        String detail = "";
    }

    private Events() {}

    static boolean isRecording() {
        return FlightRecorder.isInitialized();
    }

    static void connected(Connection connection) {
        for (Fallback fallback : connection.fallbacks()) {
            PassedOver event = new PassedOver();
            event.reason = fallback.reason().name();
            event.detail = fallback.detail();
            event.commit(connection.remoteAddress(), fallback.transport());
        }
        new Connected().commit(connection.remoteAddress(), connection.transport());
    }

    static void stalled(long nanos, Transport transport, InetSocketAddress peer) {
        Stalled event = new Stalled();
        event.stalled = nanos;
        event.commit(peer, transport);
    }

    static void pathChanged(InetSocketAddress peer, PathStats path, String detail) {
        PathChanged event = new PathChanged();
        event.device = path.device().orElse("");
        event.up = path.isUp();
        event.detail = detail;
        event.commit(peer, path.transport());
    }

    static void closed(Connection connection, FarwireException cause) {
        Closed event = new Closed();
        event.code = cause.code().name();
        event.detail = cause.getMessage();
        event.commit(connection.remoteAddress(), connection.transport());
    }
}
