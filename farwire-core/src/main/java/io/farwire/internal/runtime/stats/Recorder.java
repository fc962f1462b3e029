package io.farwire.internal.runtime.stats;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.PathStats;
import io.farwire.Transport;
import java.net.InetSocketAddress;

/** Tells Flight Recorder, if it is running. Otherwise none of its classes are loaded, nor need its module be there. */
public final class Recorder {
    /** Shorter stalls are ordinary flow control. */
    private static final long NOTABLE_STALL_NANOS = 10_000_000;

    private static final boolean AVAILABLE =
            ModuleLayer.boot().findModule("jdk.jfr").isPresent();

    private Recorder() {}

    /** Whether Flight Recorder's classes may be named. */
    public static boolean isAvailable() {
        return AVAILABLE;
    }

    public static void connected(Connection connection) {
        if (AVAILABLE && Events.isRecording()) {
            Events.connected(connection);
        }
    }

    public static void stalled(long nanos, Transport transport, InetSocketAddress peer) {
        if (nanos >= NOTABLE_STALL_NANOS && AVAILABLE && Events.isRecording()) {
            Events.stalled(nanos, transport, peer);
        }
    }

    public static void pathChanged(InetSocketAddress peer, PathStats path, String detail) {
        if (AVAILABLE && Events.isRecording()) {
            Events.pathChanged(peer, path, detail);
        }
    }

    public static void closed(Connection connection, FarwireException cause) {
        if (AVAILABLE && Events.isRecording()) {
            Events.closed(connection, cause);
        }
    }
}
