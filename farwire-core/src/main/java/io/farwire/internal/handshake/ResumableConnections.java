package io.farwire.internal.handshake;

import io.farwire.internal.transport.Bootstrap;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The connections that a node has accepted, and whose clients may dial again. Any thread may use it. */
public final class ResumableConnections {
    private final Map<UUID, ServerPathFinder> byId = new ConcurrentHashMap<>();

    public ResumableConnections() {}

    void add(UUID id, ServerPathFinder finder) {
        byId.put(id, finder);
    }

    void remove(UUID id) {
        byId.remove(id);
    }

    /** The body of RESUME. */
    static byte[] request(HandshakeMac proofs, int number) {
        UUID id = proofs.connectionId();
        byte[] name = ByteBuffer.allocate(HandshakeMac.NONCE_BYTES)
                .putLong(id.getMostSignificantBits())
                .putLong(id.getLeastSignificantBits())
                .array();
        return HandshakeCodec.join(
                name,
                HandshakeCodec.number(number),
                proofs.prove(HandshakeMac.Purpose.RESUME, HandshakeCodec.number(number)));
    }

    /** What takes over the socket of a request, or null unless it names a connection and has the proof. */
    @Nullable
    Consumer<Bootstrap.IncomingConnection> find(ByteBuffer request) {
        ByteBuffer name = ByteBuffer.wrap(HandshakeCodec.take(request, HandshakeMac.NONCE_BYTES));
        int number = request.getInt();
        byte[] proof = HandshakeCodec.take(request, HandshakeMac.PROOF_BYTES);
        ServerPathFinder finder = byId.get(new UUID(name.getLong(), name.getLong()));
        return finder == null || !finder.isProof(proof, number) ? null : socket -> finder.resume(number, socket);
    }
}
