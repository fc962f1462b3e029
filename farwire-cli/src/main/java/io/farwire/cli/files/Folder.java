package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.attribute.PosixFilePermissions.asFileAttribute;

import io.farwire.cli.common.Failure;
import io.farwire.cli.common.RawNames;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.atomic.AtomicInteger;

/** A folder that a transfer stores into. It stays open for its unfinished files, and the last user makes it durable. */
final class Folder {
    private static final int OWNER_BITS = 0b111_000_000;
    private static final int LONGEST_SHOWN = 200;

    private final DirectoryHandle directory;
    private final String prefix;
    /** The owner's rights that were added so that the folder can be filled. */
    private final int lentBits;

    private final AtomicInteger users = new AtomicInteger(1);

    private Folder(DirectoryHandle directory, String prefix, int lentBits) {
        this.directory = directory;
        this.prefix = prefix;
        this.lentBits = lentBits;
    }

    /** The top folder. It is made if it is missing. */
    static Folder top(Path path) throws Failure {
        create(path);
        return new Folder(DirectoryHandle.trusted(path), "", 0);
    }

    /** Makes a top folder and those above it, and returns its identity. */
    static String create(Path path) throws Failure {
        try {
            createDurably(path.toAbsolutePath());
            if (!Files.isWritable(path)) {
                throw new AccessDeniedException(path.toString());
            }
            return identity(Files.readAttributes(path, BasicFileAttributes.class));
        } catch (IOException e) {
            throw Failure.cannot("store into '" + path + "'", e);
        }
    }

    /** What tells a folder from every other on its host. */
    static String identity(BasicFileAttributes folder) {
        return String.valueOf(folder.fileKey());
    }

    static void requirePosix() throws Failure {
        if (!FileSystems.getDefault().supportedFileAttributeViews().contains("posix")) {
            throw new Failure("Sending and receiving files needs a POSIX system, such as Linux or macOS.");
        }
    }

    /** The folder of that name in this one, made if it is missing. */
    Folder enter(byte[] name, int mode) throws Failure {
        try {
            int lent = createChild(name, mode) ? OWNER_BITS & ~mode : 0;
            return new Folder(directory.child(name), show(name) + "/", lent);
        } catch (NotDirectoryException e) {
            throw new Failure("'" + show(name) + "' exists, and is a file or a link, not a folder. Move it away.");
        } catch (IOException e) {
            throw Failure.cannot("make the folder '" + show(name) + "'", e);
        }
    }

    /** A path to that name in this folder, valid until the caller's {@link #release()}. */
    Path resolve(byte[] name) {
        return directory.path().resolve(RawNames.toPath(name));
    }

    /** How to speak of that name: from the top folder down, and short enough for a {@link TransferResult}. */
    String show(byte[] name) {
        String path = prefix + new String(name, UTF_8);
        return path.length() <= LONGEST_SHOWN ? path : "..." + path.substring(path.length() - LONGEST_SHOWN);
    }

    Folder retain() {
        users.incrementAndGet();
        return this;
    }

    void release() throws Failure {
        if (users.decrementAndGet() > 0) {
            return;
        }
        try (directory) {
            Path path = directory.path();
            if (lentBits != 0) {
                int mode = Records.mode(Files.getPosixFilePermissions(path));
                Files.setPosixFilePermissions(path, Records.permissions(mode & ~lentBits));
            }
            sync(path);
        } catch (IOException e) {
            throw Failure.cannot("store the folder './" + prefix + "'", e);
        }
    }

    private boolean createChild(byte[] name, int mode) throws IOException {
        try {
            Files.createDirectory(resolve(name), asFileAttribute(Records.permissions(mode | OWNER_BITS)));
            return true;
        } catch (FileAlreadyExistsException e) {
            return false;
        }
    }

    private static void createDurably(Path folder) throws IOException {
        Path parent = folder.getParent();
        if (parent != null && !Files.isDirectory(folder)) {
            createDurably(parent);
            try {
                Files.createDirectories(folder);
            } catch (FileAlreadyExistsException e) {
                throw new NotDirectoryException(folder.toString());
            }
            sync(parent);
        }
    }

    private static void sync(Path folder) throws IOException {
        try (FileChannel channel = FileChannel.open(folder)) {
            channel.force(true);
        } catch (IOException e) {
            // A folder that may not be read cannot be synced, and nor can any on some network file systems.
            if (!(e instanceof AccessDeniedException) && !Failure.reason(e).startsWith("Invalid argument")) {
                throw e;
            }
        }
    }
}
