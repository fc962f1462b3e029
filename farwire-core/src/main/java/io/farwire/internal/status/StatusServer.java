package io.farwire.internal.status;

import io.farwire.internal.runtime.concurrent.Threads;
import io.farwire.internal.runtime.log.FailureLog;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Answers {@code farwire status} for one node. It writes a {@link StatusReport} to whoever connects, and reads nothing, so asking can change
 * nothing. Its thread sleeps in the kernel until then.
 */
public final class StatusServer implements AutoCloseable {
    private static final FailureLog NOT_STARTED = FailureLog.debug("'farwire status' will not see this node.");
    private static final FailureLog NOT_REPORTED = FailureLog.error("Farwire could not report its status.");
    private static final FailureLog NOT_REMOVED = FailureLog.debug("The status socket is left behind.");

    private static final Duration AFTER_FAILURE = Duration.ofMillis(250);
    private static final Duration WHILE_FULL = Duration.ofMillis(1);

    /** A caller that has been suspended holds up the next for about this many milliseconds. */
    private static final int MOST_PAUSES = 3_000;

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

    private final Inventory node;
    private final ServerSocketChannel listener;
    private final Thread thread = Threads.daemon("farwire-status", this::run);

    /** Null while it has no name, since another node may then have taken it. */
    private final AtomicReference<@Nullable Path> path = new AtomicReference<>();

    private StatusServer(Inventory node) throws IOException {
        this.node = node;
        this.listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    }

    /** Returns null where it cannot be had, as when {@code tmp} is missing or read-only. The node works all the same. */
    public static @Nullable StatusServer tryStart(Inventory node, Path tmp) {
        StatusServer server = null;
        try {
            ProcessIdentity self = ProcessIdentity.of("self");
            StatusFolder folder = new StatusFolder(tmp, self.user());
            folder.sweep();
            server = new StatusServer(node);
            Path socket = folder.bind(server.listener, self);
            server.path.set(socket);
            // This comes after the program's shutdown hooks, so a slow exit can still be watched. The JDK keeps each
            // name until then, which is why names are used again.
            socket.toFile().deleteOnExit();
            server.thread.start();
            return server;
        } catch (IOException | RuntimeException | OutOfMemoryError failure) {
            if (server != null) {
                server.close();
            }
            NOT_STARTED.report(failure);
            return null;
        }
    }

    private void run() {
        while (listener.isOpen()) {
            try (SocketChannel caller = listener.accept()) {
                caller.configureBlocking(false);
                var out = new DataOutputStream(new BufferedOutputStream(new CallerStream(caller)));
                DocumentCodec.write(StatusReport.of(node), out);
                out.flush();
            } catch (IOException | OutOfMemoryError _) {
                // The caller has gone, or descriptors or the heap have run out, or this has been closed.
                pause(AFTER_FAILURE);
            } catch (RuntimeException bug) {
                NOT_REPORTED.report(bug);
                pause(AFTER_FAILURE);
            }
        }
    }

    private void pause(Duration time) {
        if (listener.isOpen()) {
            LockSupport.parkNanos(time.toNanos());
        }
    }

    /** It polls a full socket, since a selector would take descriptors, which may be what the process is short of. */
    private final class CallerStream extends OutputStream {
        private final SocketChannel caller;

        CallerStream(SocketChannel caller) {
            this.caller = caller;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            ByteBuffer rest = ByteBuffer.wrap(bytes, offset, length);
            for (int pauses = 0; rest.hasRemaining(); ) {
                if (caller.write(rest) == 0) {
                    if (++pauses > MOST_PAUSES) {
                        throw new SocketTimeoutException("The caller does not read.");
                    }
                    pause(WHILE_FULL);
                }
            }
        }
    }

    @Override
    public void close() {
        try (listener) {
            Path socket = path.getAndSet(null);
            if (socket != null) {
                Files.deleteIfExists(socket);
            }
        } catch (IOException failure) {
            NOT_REMOVED.report(failure);
        }
        LockSupport.unpark(thread);
        Threads.join(thread, CLOSE_TIMEOUT);
    }
}
