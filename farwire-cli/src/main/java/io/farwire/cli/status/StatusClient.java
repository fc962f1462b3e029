package io.farwire.cli.status;

import io.farwire.cli.common.Failure;
import io.farwire.internal.status.Document;
import io.farwire.internal.status.DocumentCodec;
import io.farwire.internal.status.ProcessIdentity;
import io.farwire.internal.status.StatusFolder;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** Finds the Farwire processes of this host, and asks their nodes. */
final class StatusClient {
    private static final Duration SILENCE = Duration.ofSeconds(10);

    /** Enough for 200,000 connections. */
    private static final long LONGEST_ANSWER = 256L << 20;

    private final int user;

    StatusClient(int user) {
        this.user = user;
    }

    static StatusClient ofThisUser() throws IOException {
        try {
            return new StatusClient(ProcessIdentity.of("self").user());
        } catch (NoSuchFileException _) {
            throw new Failure("This command needs Linux, and its /proc.");
        }
    }

    /** This user's processes that have a node open. It removes the sockets of those that were killed. */
    List<Long> processes() throws IOException {
        new StatusFolder(StatusFolder.TMP, user).sweep();
        List<Long> found = new ArrayList<>();
        for (long pid :
                ProcessHandle.allProcesses().map(ProcessHandle::pid).sorted().toList()) {
            Optional<ProcessIdentity> process = identify(pid).filter(identity -> identity.user() == user);
            if (process.isPresent() && !sockets(pid, process.get()).isEmpty()) {
                found.add(pid);
            }
        }
        return found;
    }

    /** What each of the process's nodes says, by the name of its socket. Empty if it has none, or has ended. */
    SortedMap<String, Document> ask(long pid) throws IOException {
        SortedMap<String, Document> nodes = new TreeMap<>();
        ProcessIdentity process = identify(pid).orElse(null);
        if (process == null) {
            return nodes;
        }
        if (process.user() != user && user != 0) {
            throw new Failure("Process " + pid + " is another user's. Ask as that user, or as root.");
        }
        for (Path socket : sockets(pid, process)) {
            try (SocketChannel channel = StatusFolder.connect(socket);
                    Selector selector = Selector.open()) {
                channel.register(selector, SelectionKey.OP_READ);
                var answer = new DataInputStream(new BufferedInputStream(new AnswerStream(channel, selector)));
                nodes.put(socket.getFileName().toString(), DocumentCodec.read(answer));
            } catch (ConnectException _) {
                // The process has died, and its parent has yet to notice.
            } catch (IOException failure) {
                if (Files.exists(socket) && identify(pid).isPresent()) {
                    throw Failure.cannot("ask process " + pid, failure);
                }
            }
        }
        return nodes;
    }

    /** For a process of which {@link #ask} has found nothing. */
    static Failure nothingAt(long pid) {
        return new Failure(
                identify(pid).isEmpty()
                        ? "There is no process " + pid + ". 'farwire status' lists those that use Farwire."
                        : "Process " + pid
                                + " has no Farwire node open, or could not write to /tmp. Under 'farwire run', a program"
                                + " opens one when it first listens or connects on a network of --peers.");
    }

    private static Optional<ProcessIdentity> identify(long pid) {
        try {
            return Optional.of(ProcessIdentity.of(Long.toString(pid)));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    /** A container or a service may have a {@code /tmp} of its own. The way into that is closed if the process has more rights than we. */
    private static List<Path> sockets(long pid, ProcessIdentity process) throws IOException {
        Path own = Path.of("/proc/" + pid + "/root" + StatusFolder.TMP);
        return new StatusFolder(Files.isDirectory(own) ? own : StatusFolder.TMP, process.user()).socketsOf(process);
    }

    private static final class AnswerStream extends InputStream {
        private final SocketChannel channel;
        private final Selector selector;
        private long total;

        AnswerStream(SocketChannel channel, Selector selector) {
            this.channel = channel;
            this.selector = selector;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            read(one, 0, 1);
            return Byte.toUnsignedInt(one[0]);
        }

        /** A whole answer ends by itself, so the end of the stream is a failure. */
        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            int count;
            while ((count = channel.read(ByteBuffer.wrap(bytes, offset, length))) == 0) {
                if (selector.select(_ -> {}, SILENCE.toMillis()) == 0) {
                    throw new SocketTimeoutException("It has not answered for " + SILENCE.toSeconds()
                            + " s. It is stopped, in a long garbage collection, or out of descriptors");
                }
            }
            if (count < 0) {
                throw new EOFException("Its answer broke off. It may be out of heap");
            }
            total += count;
            if (total > LONGEST_ANSWER) {
                throw new IOException("Its answer is too long to be a status");
            }
            return count;
        }
    }
}
