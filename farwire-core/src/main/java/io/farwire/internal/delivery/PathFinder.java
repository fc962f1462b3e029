package io.farwire.internal.delivery;

import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.internal.transport.Link;
import java.lang.foreign.MemorySegment;

/** Brings up a connection's later paths. */
public interface PathFinder {
    /** The connection's paths, as a finder sees them. */
    interface Paths {
        /** What {@link #mostResponsive()} answers when no path is left. */
        int NONE = -1;

        /** The id of the path that is most likely to reach the peer. */
        int mostResponsive();

        /** Whether still nothing has come back over any path. */
        boolean isSilent();

        /** Sends a frame on that path, unless it has failed. */
        void send(int path, int tag, byte[] body);

        /** Takes over a link that both ends have proved. Its id is higher than any before it on its transport.
         *
         * @param onTaken runs as soon as the link is no longer the caller's to close
         */
        void add(int id, Link link, Runnable onTaken);

        /** The peer has given up a path that this end had just added. */
        void fail(int path, FarwireException cause);

        /** The peer's listener has gone, or does not know the connection. */
        void onRedialRefused(FarwireException cause);

        /** Ends the connection, for what escaped Farwire's own code. */
        void crash(Throwable thrown);
    }

    /** Called once, before anything else. */
    void start(Paths paths);

    /** One of the handshake's frames has come on a path. */
    void onFrame(int path, int tag, MemorySegment memory, long offset, int length);

    /** A path has failed, and has been closed. */
    void onPathEnded(int path, Transport transport);

    /** There is enough traffic for another card. */
    void onDemand();

    /** Nothing comes back over any path. */
    void onSilence();

    /** Makes sure that a path with this id is never added. */
    void cancel(int path);

    /** Gives up whatever is under way. */
    void close();
}
