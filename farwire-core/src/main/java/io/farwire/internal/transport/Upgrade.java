package io.farwire.internal.transport;

import io.farwire.Fallback;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A way to move from a TCP bootstrap to a better transport. One serves a whole node. Its two ends only have to bring up
 * a link, by passing notes; proving that link, the deadline and falling back are the handshake's.
 */
public interface Upgrade {
    /** The longest note. */
    int MAX_NOTE_BYTES = 940;

    /** The most notes that one end may send in an attempt. */
    int MAX_NOTES = 8;

    /** Starts one end of an attempt, on the loop's thread. It may call {@code host} before it returns. */
    Attempt begin(LinkContext context, Host host);

    /** One end of an attempt. */
    interface Attempt {
        /**
         * Takes a little-endian note from the other end, which is untrusted.
         *
         * @throws Violation or {@link java.nio.BufferUnderflowException} if it is malformed
         */
        void onNote(ByteBuffer note);

        /** Whether it is waiting for work on this machine, rather than for the network, so that silence means nothing. */
        default boolean isPreparing() {
            return false;
        }

        /** Frees all but a link that was handed over. Always called, never from inside a callback, and again only if it throws. */
        void close();
    }

    /** The handshake, as an attempt sees it. Its methods are for the loop's thread. */
    interface Host {
        /** Whether this end dialled. That end sends the first frame on the new link. */
        boolean isClient();

        /** Of the TCP socket. */
        InetSocketAddress localAddress();

        /** Of the TCP socket. */
        InetSocketAddress remoteAddress();

        Hello peerHello();

        /** For the client. Picks one of the routes, which come best first, perhaps with a lower MTU. Null if none will do. */
        default @Nullable Route choose(List<Route> routes) {
            return routes.getFirst();
        }

        void sendNote(byte[] note);

        /**
         * Hands over the link, whose receiver is set before this returns. The client does so only once the server
         * can receive; the server, before the first frame could be delivered.
         */
        void linked(Link link);

        /** Gives up, at both ends. The detail is a sentence or two with the cause and the fix. */
        void failed(Fallback.Reason reason, String detail);
    }
}
