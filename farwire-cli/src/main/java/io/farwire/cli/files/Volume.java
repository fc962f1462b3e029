package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A file system that a transfer stores into. One {@code syncfs} for thousands of small files costs far less than an
 * {@code fsync} for each. But it also waits for what other programs wrote, so a transfer of a few files does not use it.
 */
final class Volume implements AutoCloseable {
    static final int FEW_FILES = 64;

    /** Where {@code syncfs} does what {@code fsync} would. On FUSE, for one, it does not reach the server. */
    private static final Set<String> TYPES_THAT_SYNC_WHOLE = Set.of("ext4", "xfs", "btrfs", "tmpfs");

    /** On Btrfs they would bypass compression, and on a network each would wait for a round trip. */
    private static final Set<String> TYPES_FOR_DIRECT_WRITES = Set.of("ext4", "xfs");

    private static final int NONE = -1;

    private final String type;
    /** Opened before the first write, so that it sees every error. */
    private final int descriptor;

    private final AtomicLong changes = new AtomicLong();
    private final AtomicBoolean owed = new AtomicBoolean();

    Volume(Path folder) {
        this.type = Libc.IS_LINUX ? typeOf(folder) : "";
        this.descriptor = TYPES_THAT_SYNC_WHOLE.contains(type) ? Libc.open(folder) : NONE;
    }

    boolean suitsDirectWrites() {
        return TYPES_FOR_DIRECT_WRITES.contains(type);
    }

    /** Call it after a change. If it returns true, the next {@link #sync()} makes that durable; if not, the caller must. */
    boolean deferSync() {
        if (descriptor < 0 || changes.incrementAndGet() <= FEW_FILES) {
            return false;
        }
        owed.set(true);
        return true;
    }

    void sync() throws Failure {
        try {
            if (owed.getAndSet(false)) {
                Libc.syncFileSystem(descriptor);
            }
        } catch (IOException e) {
            throw Failure.cannot("write to the disk", e);
        }
    }

    @Override
    public void close() {
        if (descriptor >= 0) {
            Libc.close(descriptor);
        }
    }

    private static String typeOf(Path folder) {
        try {
            return Files.getFileStore(folder).type();
        } catch (IOException noMountTable) {
            return "";
        }
    }
}
