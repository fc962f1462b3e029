package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.nio.file.attribute.PosixFilePermissions.asFileAttribute;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/** A file that is arriving. It has a temporary name, beside its real one, until it is whole and on the disk. */
final class PartialFile implements AutoCloseable {
    /** Keeps apart the senders of one receiver, on a file system that has no hard links to do so. */
    private static final Object RENAMING = new Object();

    private final Path temporary;
    private final Path target;
    private final String shown;
    private final boolean overwrite;
    private final FileChannel channel;
    private final Folder folder;
    private final Reservation space = new Reservation();

    PartialFile(Folder folder, byte[] name, int mode, boolean overwrite) throws Failure {
        long unique = ThreadLocalRandom.current().nextLong();
        this.temporary = folder.resolve((".farwire-" + Long.toHexString(unique) + ".part").getBytes(US_ASCII));
        this.target = folder.resolve(name);
        this.shown = folder.show(name);
        this.overwrite = overwrite;
        // These two only save sending a file in vain. The decision is made, atomically, by publish().
        if (Files.isDirectory(target, NOFOLLOW_LINKS)) {
            throw new Failure("'" + shown + "' exists, and is a folder, not a file. Move it away.");
        }
        if (!overwrite && Files.exists(target, NOFOLLOW_LINKS)) {
            throw exists();
        }
        try {
            this.channel =
                    FileChannel.open(temporary, Set.of(CREATE_NEW, WRITE), asFileAttribute(Records.permissions(mode)));
        } catch (IOException e) {
            throw cannotStore(e);
        }
        this.folder = folder.retain();
    }

    void reserve(long bytes) throws Failure {
        space.take(bytes, Objects.requireNonNull(temporary.getParent()), shown);
    }

    void write(ByteBuffer bytes) throws Failure {
        // A sender may give more than it announced, as for a file that grows, and must not take what others were
        // promised.
        if (!space.covers(bytes.remaining())) {
            reserve(bytes.remaining());
        }
        space.use(bytes.remaining());
        try {
            while (bytes.hasRemaining()) {
                channel.write(bytes);
            }
        } catch (IOException e) {
            throw cannotStore(e);
        }
    }

    /** Waits for the disk, then gives the file its name. */
    void publish() throws Failure {
        try {
            channel.force(true);
            channel.close();
            if (overwrite) {
                Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
            } else {
                nameWithoutReplacing();
            }
        } catch (FileAlreadyExistsException e) {
            throw exists();
        } catch (IOException e) {
            throw cannotStore(e);
        }
    }

    /** Removes the temporary name, and so the file unless it was published. */
    @Override
    public void close() throws Failure {
        space.use(Long.MAX_VALUE);
        try (channel) {
            Files.deleteIfExists(temporary);
        } catch (IOException e) {
            throw cannotStore(e);
        } finally {
            folder.release();
        }
    }

    private void nameWithoutReplacing() throws IOException {
        try {
            Files.createLink(target, temporary);
        } catch (FileAlreadyExistsException taken) {
            throw taken;
        } catch (IOException noHardLinks) {
            synchronized (RENAMING) {
                Files.move(temporary, target);
            }
        }
    }

    private Failure exists() {
        return new Failure("'" + shown + "' already exists. To replace it, start 'farwire receive' with --overwrite.");
    }

    private Failure cannotStore(IOException cause) {
        return Failure.cannot("store '" + shown + "'", cause);
    }
}
