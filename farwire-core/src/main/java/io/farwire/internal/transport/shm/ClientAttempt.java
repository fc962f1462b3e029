package io.farwire.internal.transport.shm;

import io.farwire.Fallback;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.os.OsException;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.internal.runtime.os.UnixSockets;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.Upgrade;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;

/** The end that receives the memory. Any local user can see its name and connect, but only the server has the token. */
final class ClientAttempt extends ShmAttempt {
    private static final int BACKLOG = 64;

    private final byte[] token = new byte[SECRET_BYTES];
    private int listener = UnixSockets.NONE;
    private boolean answered;

    ClientAttempt(NodeContext node, LinkContext context, Upgrade.Host host, Sockets calls) {
        super(node, context, host, calls);
    }

    @Override
    void start() throws OsException {
        byte[] name = new byte[SECRET_BYTES];
        node.random().nextBytes(name);
        node.random().nextBytes(token);
        listener = sockets.listen(socketName(name), BACKLOG);
        host.sendNote(note(OFFER, Integer.BYTES + 2 * SECRET_BYTES)
                .putInt(largestRing)
                .put(name)
                .put(token)
                .array());
    }

    @Override
    void take(int type, ByteBuffer note) throws IOException {
        if (type != PASSED || answered) {
            throw outOfTurn();
        }
        answered = true;
        int capacity = ringSize(note);
        Protocol.check(capacity <= largestRing, "a larger ring than was offered");
        int socket = acceptServer();
        if (socket == UnixSockets.NONE) {
            fail(Fallback.Reason.DIFFERENT_HOST, "The peer's shared memory did not reach this process.");
            return;
        }
        receiveMemory(socket, capacity);
        byte[] mapped = note(MAPPED, 0).array();
        ShmLink link = link();
        host.sendNote(mapped);
        host.linked(link);
    }

    /** The server wrote before it sent its note, so there is nothing to wait for, and a silent caller is not it. */
    private int acceptServer() throws OsException {
        for (int i = 0; i <= BACKLOG; i++) {
            int caller = own(sockets.accept(listener));
            if (caller == UnixSockets.NONE || MessageDigest.isEqual(token, sockets.peekData(caller, SECRET_BYTES))) {
                return caller;
            }
            own(UnixSockets.NONE);
            closeOffLoop(caller);
        }
        return UnixSockets.NONE;
    }

    private void receiveMemory(int socket, int capacity) throws OsException {
        UnixSockets.Passed passed = sockets.peekDescriptor(socket, SECRET_BYTES);
        try {
            Protocol.check(
                    passed.isOnlyOne() && files.isSealedAt(passed.descriptor(), ShmMapping.fileBytes(capacity)),
                    "something other than sealed memory of the agreed size");
            sockets.skip(socket, SECRET_BYTES);
            map(passed.descriptor(), capacity);
        } finally {
            closeOffLoop(passed.descriptor());
        }
    }

    @Override
    public void close() {
        closeOffLoop(listener);
        listener = UnixSockets.NONE;
        super.close();
    }
}
