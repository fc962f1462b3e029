package io.farwire.internal.transport.shm;

import io.farwire.Fallback;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.os.Mapping;
import io.farwire.internal.runtime.os.MemoryFiles;
import io.farwire.internal.runtime.os.OsException;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.internal.runtime.os.UnixSockets;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.Upgrade;
import io.farwire.verbs.Errno;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** What the two ends of an upgrade have in common. They exchange three notes, and wait on nothing else. */
abstract sealed class ShmAttempt implements Upgrade.Attempt permits ClientAttempt, ServerAttempt {
    /** From the client: its largest ring, the name that it listens on, and the token. */
    static final int OFFER = 1;
    /** From the server: the size of the rings that it has passed. */
    static final int PASSED = 2;
    /** From the client: it was the one who got them. */
    static final int MAPPED = 3;

    static final int SECRET_BYTES = 16;

    final NodeContext node;
    final Upgrade.Host host;
    final UnixSockets sockets;
    final MemoryFiles files;
    final int largestRing;
    private final LinkContext context;
    private @Nullable Mapping mapping;
    private int capacity;
    private int socket = UnixSockets.NONE;
    private boolean over;

    ShmAttempt(NodeContext node, LinkContext context, Upgrade.Host host, Sockets calls) {
        this.node = node;
        this.context = context;
        this.host = host;
        sockets = new UnixSockets(calls);
        files = new MemoryFiles(calls);
        largestRing = node.config().shmRingBytes();
    }

    abstract void start() throws OsException;

    abstract void take(int type, ByteBuffer note) throws IOException;

    final void begin() {
        try {
            start();
        } catch (OsException failure) {
            fail(failure);
        } catch (RuntimeException | Error thrown) {
            // The caller gets no attempt to close.
            close();
            throw thrown;
        }
    }

    @Override
    public final void onNote(ByteBuffer note) {
        try {
            if (!over) {
                take(note.getInt(), note);
            }
        } catch (IOException failure) {
            fail(failure);
        }
    }

    /** The prefix keeps a peer from pointing this end at another program's socket. */
    static String socketName(byte[] random) {
        return "farwire-" + HexFormat.of().formatHex(random);
    }

    static ByteBuffer note(int type, int bytes) {
        return ByteBuffer.allocate(Integer.BYTES + bytes)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(type);
    }

    static int ringSize(ByteBuffer note) {
        int bytes = note.getInt();
        Protocol.check(bytes >= Ring.MIN_BYTES && Integer.bitCount(bytes) == 1, "an impossible size for a ring");
        return bytes;
    }

    /** Makes the connected socket this attempt's to close. */
    final int own(int connected) {
        socket = connected;
        return connected;
    }

    final void map(int file, int capacity) throws OsException {
        this.mapping = files.map(file, ShmMapping.ringBytes(capacity));
        this.capacity = capacity;
    }

    /** The caller hands the link over. */
    final ShmLink link() throws IOException {
        if (mapping == null) {
            throw outOfTurn();
        }
        int window = Math.min(context.hello().window(), host.peerHello().window());
        ShmLink link = new ShmLink(
                context,
                new ShmMapping(socket, mapping, capacity, node.workers()),
                host.isClient(),
                window,
                node.pool().budget());
        socket = UnixSockets.NONE;
        mapping = null;
        return link;
    }

    static ProtocolViolation outOfTurn() {
        return new ProtocolViolation("a note about shared memory out of turn");
    }

    final void fail(Fallback.Reason reason, String detail) {
        over = true;
        host.failed(reason, detail);
    }

    private void fail(IOException failure) {
        Fallback.Reason reason = switch (failure instanceof OsException os ? os.errno() : Errno.UNKNOWN) {
            case ENOSYS, EPERM, EACCES, EAFNOSUPPORT -> Fallback.Reason.UNSUPPORTED;
            default -> Fallback.Reason.FAILED;
        };
        fail(reason, "Could not share memory: " + failure.getMessage());
    }

    /** For a descriptor that an unauthenticated peer has passed, or could have passed one to. */
    final void closeOffLoop(int descriptor) {
        BackgroundCloser.close(node.workers(), descriptor, null);
    }

    @Override
    public void close() {
        over = true;
        BackgroundCloser.close(node.workers(), socket, mapping);
        socket = UnixSockets.NONE;
        mapping = null;
    }
}
