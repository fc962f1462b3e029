package io.farwire.examples.verbs;

import io.farwire.verbs.Access;
import io.farwire.verbs.CmChannel;
import io.farwire.verbs.MemoryRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;

/**
 * Either end of rdma-core's {@code rping}: {@code Rping server|client ADDRESS PORT [COUNT]}.
 *
 * <p>In each round the client advertises a buffer, which the server READs, and then another, into which the server
 * WRITEs the same text. The server answers each step with a message whose content means nothing.
 */
public final class Rping {
    private static final int PING_BYTES = 64;
    private static final int LARGEST_PING = 1 << 16;

    /** A buffer's address, key and length, in network order. */
    private record Advertisement(long address, int key, int length) {
        static final int BYTES = 16;

        static Advertisement of(MemoryRegion region) {
            return new Advertisement(region.address(), region.remoteKey(), PING_BYTES);
        }

        static Advertisement parse(byte[] message) throws IOException {
            ByteBuffer bytes = ByteBuffer.wrap(message);
            if (message.length == BYTES) {
                var parsed = new Advertisement(bytes.getLong(), bytes.getInt(), bytes.getInt());
                if (parsed.length > 0 && parsed.length <= LARGEST_PING) {
                    return parsed;
                }
            }
            throw new IOException("The peer is not an rping client.");
        }

        byte[] toBytes() {
            return ByteBuffer.allocate(BYTES)
                    .putLong(address)
                    .putInt(key)
                    .putInt(length)
                    .array();
        }
    }

    private Rping() {}

    /** Runs one end. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Invocation invocation = Invocation.parse(arguments);
        try (CmChannel events = CmChannel.open();
                Endpoint peer = invocation.open(events)) {
            if (invocation.server()) {
                serve(peer);
            } else {
                ping(peer, arguments.length > 3 ? Integer.parseInt(arguments[3]) : 3);
            }
        }
    }

    private static void ping(Endpoint server, int count) throws IOException, InterruptedException {
        MemoryRegion source = server.domain().allocate(PING_BYTES, Set.of(Access.REMOTE_READ));
        MemoryRegion sink = server.domain().allocate(PING_BYTES, Set.of(Access.LOCAL_WRITE, Access.REMOTE_WRITE));
        for (int round = 0; round < count; round++) {
            source.segment().setString(0, "java-ping-" + round);
            for (MemoryRegion buffer : List.of(source, sink)) {
                server.send(Advertisement.of(buffer).toBytes());
                server.receiveAnswer();
            }
            if (source.segment().mismatch(sink.segment()) != -1) {
                throw new IOException("Ping " + round + " came back changed.");
            }
        }
        System.out.println(count + " pings came back intact");
    }

    private static void serve(Endpoint client) throws IOException, InterruptedException {
        MemoryRegion text = client.domain().allocate(LARGEST_PING, Set.of(Access.LOCAL_WRITE));
        byte[] goAhead = new byte[Advertisement.BYTES];
        int served = 0;
        for (var message = client.receive(); message.isPresent(); message = client.receive()) {
            Advertisement source = Advertisement.parse(message.get());
            client.read(text, source.length(), source.address(), source.key());
            client.send(goAhead);

            Advertisement sink = Advertisement.parse(client.receiveAnswer());
            client.write(text, Math.min(source.length(), sink.length()), sink.address(), sink.key());
            client.send(goAhead);
            served++;
        }
        System.out.println("served " + served + " pings");
    }
}
