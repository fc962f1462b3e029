package io.farwire.internal.status;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * {@code /tmp/farwire-UID}, where each node of a user has its socket. Nobody else but root can enter it, so the kernel decides who may
 * ask. It is not {@code java.io.tmpdir}, which the command could not know.
 */
public final class StatusFolder {
    public static final Path TMP = Path.of("/tmp");

    private static final Pattern SOCKET = Pattern.compile("((\\d+)-\\d+)-\\p{XDigit}+");

    private static final int MOST_NODES = 4_096;

    // From st_mode.
    private static final int TYPE = 0xF000;
    private static final int IS_FOLDER = 0x4000;
    private static final int IS_SOCKET = 0xC000;
    private static final int GROUP_AND_OTHERS = 0x3F;

    private final Path path;
    private final int user;

    /** Takes the {@link #TMP} of the user's processes, as this one reaches it. */
    public StatusFolder(Path tmp, int user) {
        this.path = tmp.resolve("farwire-" + Integer.toUnsignedString(user));
        this.user = user;
    }

    /** Makes the folder if it is missing, binds to the owner's lowest free name in it, and returns that. */
    Path bind(ServerSocketChannel listener, ProcessIdentity owner) throws IOException {
        try {
            Files.createDirectory(
                    path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        } catch (FileAlreadyExistsException _) {
            // Whose it is remains to be seen.
        }
        requirePrivate();
        for (int number = 0; number < MOST_NODES; number++) {
            Path socket = path.resolve("%s-%04x".formatted(owner.name(), number));
            try {
                listener.bind(UnixDomainSocketAddress.of(socket));
                return socket;
            } catch (BindException failure) {
                // Another node has the name, or had it a moment ago. A folder that takes no name fails in the same way.
                if (!Files.isWritable(path)) {
                    throw failure;
                }
            }
        }
        throw new IOException("The process has no free name in " + path);
    }

    /** Anybody can make a name in {@code /tmp}, but nobody can then replace another's. */
    private void requirePrivate() throws IOException {
        Map<String, Object> folder = Files.readAttributes(path, "unix:uid,mode", LinkOption.NOFOLLOW_LINKS);
        if (!Objects.equals(folder.get("uid"), user)
                || !(folder.get("mode") instanceof Integer mode && (mode & (TYPE | GROUP_AND_OTHERS)) == IS_FOLDER)) {
            throw new IOException(
                    "%s must be a folder that only its user can enter. Remove it, as root if it is another user's, and start the program again"
                            .formatted(TMP.resolve(path.getFileName())));
        }
    }

    /** One for each node that the process has open. */
    public List<Path> socketsOf(ProcessIdentity owner) throws IOException {
        return sockets().stream()
                .filter(socket -> socket.getFileName().toString().startsWith(owner.name() + "-"))
                .toList();
    }

    private List<Path> sockets() throws IOException {
        try {
            requirePrivate();
        } catch (NoSuchFileException _) {
            return List.of();
        }
        try (Stream<Path> entries = Files.list(path)) {
            return entries.filter(StatusFolder::isSocket).sorted().toList();
        } catch (UncheckedIOException failure) {
            throw failure.getCause();
        }
    }

    private static boolean isSocket(Path entry) {
        try {
            return ((int) Files.getAttribute(entry, "unix:mode", LinkOption.NOFOLLOW_LINKS) & TYPE) == IS_SOCKET;
        } catch (IOException _) {
            return false;
        }
    }

    /** Removes what processes have left that crashed or were killed. */
    public void sweep() throws IOException {
        for (Path socket : sockets()) {
            Matcher name = SOCKET.matcher(socket.getFileName().toString());
            // A container that shares this folder has processes that are not in our /proc.
            if (name.matches() && !isRunning(name.group(2), name.group(1)) && refuses(socket)) {
                Files.deleteIfExists(socket);
            }
        }
    }

    private static boolean isRunning(String pid, String name) {
        try {
            return ProcessIdentity.of(pid).name().equals(name);
        } catch (IOException _) {
            return false;
        }
    }

    private static boolean refuses(Path socket) {
        try (var _ = connect(socket)) {
            return false;
        } catch (IOException failure) {
            return failure instanceof ConnectException;
        }
    }

    /**
     * Succeeds or fails at once. The result does not block.
     *
     * @throws ConnectException if nothing listens there any more
     */
    public static SocketChannel connect(Path socket) throws IOException {
        SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            channel.configureBlocking(false);
            channel.connect(UnixDomainSocketAddress.of(socket));
            return channel;
        } catch (IOException | RuntimeException | Error failure) {
            channel.close();
            throw failure;
        }
    }
}
