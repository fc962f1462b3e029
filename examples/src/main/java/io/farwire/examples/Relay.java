package io.farwire.examples;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Objects;

/**
 * Three nodes hand a large buffer on, each writing it straight into the next one's memory and then saying so. The
 * middle node listens. The last does not exist until the middle one already has the data.
 */
public final class Relay {
    private static final long INBOX = 1;
    private static final long SIZE = 16 << 20;
    private static final MemorySegment NOTICE = MemorySegment.ofArray(new byte[] {1});

    private Relay() {}

    public static void main(String[] arguments) throws Exception {
        try (Node first = Node.open();
                Node middle = Node.open();
                Listener listener = middle.listen(arguments.length > 0 ? arguments[0] : "localhost:0");
                Region original = first.allocateRegion(SIZE);
                Region relayed = middle.allocateRegion(SIZE)) {
            String address = listener.address().toString();
            for (long at = 0; at < SIZE; at += Long.BYTES) {
                original.segment().set(ValueLayout.JAVA_LONG, at, at * 31);
            }
            relayed.announceToAll(INBOX, 0, SIZE, Access.WRITE);

            try (Connection toMiddle = first.connect(address);
                    Connection fromFirst = listener.accept()) {
                handOn(original, toMiddle);
                awaitNotice(fromFirst);
            }

            try (Node last = Node.open();
                    Region arrived = last.allocateRegion(SIZE)) {
                arrived.announceToAll(INBOX, 0, SIZE, Access.WRITE);
                try (Connection fromMiddle = last.connect(address);
                        Connection toLast = listener.accept()) {
                    handOn(relayed, toLast);
                    awaitNotice(fromMiddle);
                    boolean whole = arrived.segment().mismatch(original.segment()) < 0;
                    IO.println((whole ? "relayed" : "corrupted") + " " + SIZE + " bytes over " + toLast.transport());
                }
            }
        }
    }

    private static void handOn(Region data, Connection next) throws Exception {
        RemoteRegion inbox = next.lookup(INBOX).get();
        try (Buffer all = data.slice(0, SIZE)) {
            inbox.writeThenSend(0, NOTICE, all).get();
        }
    }

    /** The data is in place when the message arrives. */
    private static void awaitNotice(Connection previous) throws Exception {
        Objects.requireNonNull(previous.receive(), "The peer closed early.").close();
    }
}
