package io.farwire.internal.transport.shm;

import io.farwire.Fallback;
import io.farwire.internal.runtime.os.OsException;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.Upgrade;
import io.farwire.verbs.Errno;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The end that makes the memory, so that a listener never maps what an unauthenticated peer hands it. */
final class ServerAttempt extends ShmAttempt {
    private boolean offered;

    ServerAttempt(NodeContext node, LinkContext context, Upgrade.Host host, Sockets calls) {
        super(node, context, host, calls);
    }

    @Override
    void start() {}

    @Override
    void take(int type, ByteBuffer note) throws IOException {
        if (type == OFFER && !offered) {
            offered = true;
            answer(note);
        } else if (type == MAPPED) {
            host.linked(link());
        } else {
            throw outOfTurn();
        }
    }

    private void answer(ByteBuffer offer) throws OsException {
        int capacity = Math.min(ringSize(offer), largestRing);
        byte[] name = new byte[SECRET_BYTES];
        byte[] token = new byte[SECRET_BYTES];
        offer.get(name).get(token);
        int socket;
        try {
            socket = own(sockets.connect(socketName(name)));
        } catch (OsException failure) {
            if (failure.errno() != Errno.ECONNREFUSED) {
                throw failure;
            }
            fail(
                    Fallback.Reason.DIFFERENT_HOST,
                    "The two ends are on different hosts, or in different network namespaces.");
            return;
        }
        passMemory(socket, token, capacity);
        host.sendNote(note(PASSED, Integer.BYTES).putInt(capacity).array());
    }

    private void passMemory(int socket, byte[] token, int capacity) throws OsException {
        int file = files.create(ShmMapping.fileBytes(capacity));
        try {
            files.seal(file);
            map(file, capacity);
            sockets.send(socket, token, file);
        } finally {
            Sockets.close(file);
        }
    }
}
