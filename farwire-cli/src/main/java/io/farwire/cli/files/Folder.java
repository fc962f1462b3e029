package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;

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
import org.jspecify.annotations.Nullable;

/**
 * A folder that a transfer stores into. It stays open and writable until everything in it has its name, and only then
 * gets its own mode and time.
 */
final class Folder implements Committer.Step {
    private static final int OWNER_BITS = 0700;
    private static final int LONGEST_SHOWN = 200;

    private final Destination destination;
    private final DirectoryHandle directory;
    private final String prefix;
    /** The top folder has none, since it is the receiver's own. */
    private final @Nullable Attributes attributes;

    private final boolean isNew;
    private final Volume volume;
    private final Leftovers leftovers;
    /** The walk, and the open offers. Only the transfer's thread counts. */
    private int users = 1;

    private Folder(
            Destination destination,
            DirectoryHandle directory,
            String prefix,
            @Nullable Attributes attributes,
            boolean isNew)
            throws IOException {
        this.destination = destination;
        this.directory = directory;
        this.prefix = prefix;
        this.attributes = attributes;
        this.isNew = isNew;
        Stat stat = Stat.of(directory.path());
        if (attributes != null && (stat.mode() & OWNER_BITS) != OWNER_BITS) {
            makeWritable(directory.path(), stat);
        }
        this.volume = destination.volume(directory.path(), stat);
        this.leftovers = isNew ? Leftovers.NONE : Leftovers.in(directory.path());
    }

    /** The top folder, which {@link #create} has made. */
    static Folder top(Destination destination) throws Failure {
        try {
            return new Folder(destination, DirectoryHandle.trusted(destination.top()), "", null, false);
        } catch (IOException e) {
            throw Failure.cannot("store into '" + destination.top() + "'", e);
        }
    }

    /** Makes a top folder and those above it, and returns its inode. */
    static String create(Path path) throws Failure {
        try {
            createDurably(path.toAbsolutePath());
            if (!Files.isWritable(path)) {
                throw new AccessDeniedException(path.toString());
            }
            return Stat.of(path).inode().toString();
        } catch (IOException e) {
            throw Failure.cannot("store into '" + path + "'", e);
        }
    }

    static void requirePosix() throws Failure {
        if (!FileSystems.getDefault().supportedFileAttributeViews().contains("unix")) {
            throw new Failure("Sending and receiving files needs a POSIX system, such as Linux or macOS.");
        }
    }

    /** The folder of that name in this one, made if it is missing. Null, after a warning, if something is in its way. */
    @Nullable
    Folder enter(byte[] name, Attributes wanted) throws Failure {
        try {
            Stat present = find(name);
            if (present != null && !present.isFolder()) {
                if (!destination.overwrite()) {
                    destination.warn("'%s' exists, and is a file or a link, not a folder. Nothing in it was stored. %s"
                            .formatted(show(name), Destination.HOW_TO_REPLACE));
                    return null;
                }
                Libc.unlink(resolve(name));
            }
            boolean made = (present == null || !present.isFolder()) && createChild(name, wanted);
            DirectoryHandle child = directory.child(name);
            try {
                return new Folder(destination, child, show(name) + "/", wanted, made);
            } catch (IOException e) {
                child.close();
                throw e;
            }
        } catch (IOException e) {
            throw Failure.cannot("make the folder '" + show(name) + "'", e);
        }
    }

    /** What has that name. In a folder that this transfer made, a clash is rare, and is left for the atomic step to find. */
    @Nullable
    Stat find(byte[] name) throws IOException {
        return isNew ? null : Stat.find(resolve(name));
    }

    /** A path to that name in this folder, valid until this has been {@linkplain #close() closed}. */
    Path resolve(byte[] name) {
        return directory.path().resolve(RawNames.toPath(name));
    }

    Path path() {
        return directory.path();
    }

    Volume volume() {
        return volume;
    }

    Leftovers leftovers() {
        return leftovers;
    }

    /** How to speak of that name: from the top folder down, and short enough for a {@link TransferResult}. */
    String show(byte[] name) {
        String path = prefix + new String(name, UTF_8);
        return path.length() <= LONGEST_SHOWN ? path : "..." + path.substring(path.length() - LONGEST_SHOWN);
    }

    void retain() {
        users++;
    }

    /** Returns whether that was the last user, who is to hand this folder to the {@link Committer}. */
    boolean release() {
        return --users == 0;
    }

    @Override
    public boolean holdsDescriptor() {
        return true;
    }

    @Override
    public void commit() throws Failure {
        try {
            if (attributes != null) {
                attributes.applyTo(directory.path()).ifPresent(why -> destination.warnOfAttributes(prefix, why));
            }
            if (!volume.deferSync()) {
                sync(directory.path());
            }
        } catch (IOException e) {
            throw Failure.cannot("store the folder './" + prefix + "'", e);
        }
    }

    @Override
    public void close() {
        directory.close();
    }

    private boolean createChild(byte[] name, Attributes wanted) throws IOException {
        try {
            Files.createDirectory(resolve(name), wanted.initialPermissions(OWNER_BITS));
            return true;
        } catch (FileAlreadyExistsException e) {
            return false;
        }
    }

    private static void makeWritable(Path folder, Stat stat) {
        try {
            Files.setAttribute(folder, "unix:mode", stat.attributes().mode() | OWNER_BITS);
        } catch (IOException anotherOwners) {
            // Whatever this prevents will be reported.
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
