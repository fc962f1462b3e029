package io.farwire.cli.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A file that is arriving. It has a temporary name, beside its real one, until it is whole and on the disk. */
final class PartialFile implements Committer.Step {
    /** From this size on, a file is worth resuming, a sync of its own, and asking whether it will fit. */
    static final long LARGE_BYTES = 1 << 20;

    /** From this much data on, a file gets a {@link DirectWriter} if it can. */
    static final long DIRECT_BYTES = 32 << 20;

    /** Otherwise the disk starts on each such part while the next arrives. */
    private static final long WRITE_BEHIND_BYTES = 32 << 20;
    /** A multiple of any file system's block. */
    private static final long BLOCK_BYTES = 1 << 20;

    private static final int OWNER_READS_AND_WRITES = 0600;
    private static final Set<OpenOption> CREATE = Set.of(CREATE_NEW, WRITE);

    private final Place place;
    private final Path temporary;
    private final Attributes attributes;
    private final Executor syncThreads;
    private final FileChannel channel;
    private final Reservation space = new Reservation();
    private final BackgroundIo writeBehind;
    private @Nullable DirectWriter direct;
    private long length;
    private long unsynced;
    private boolean endsInHole;
    private boolean resumable;
    /** Whether {@link #close()} has nothing to remove. */
    private boolean spared;

    private PartialFile(Place place, Path temporary, Attributes attributes, Executor syncThreads, FileChannel channel) {
        this.place = place;
        this.temporary = temporary;
        this.attributes = attributes;
        this.syncThreads = syncThreads;
        this.channel = channel;
        this.writeBehind = new BackgroundIo(syncThreads);
    }

    static PartialFile create(Place place, Attributes attributes, Executor syncThreads) throws Failure {
        Path temporary = place.temporary();
        try {
            FileChannel channel =
                    FileChannel.open(temporary, CREATE, attributes.initialPermissions(OWNER_READS_AND_WRITES));
            return new PartialFile(place, temporary, attributes, syncThreads, channel);
        } catch (IOException e) {
            throw place.cannotStore(e);
        }
    }

    /** Opens a leftover that this transfer has claimed. */
    static PartialFile reopen(Place place, Path claimed, Attributes attributes, Executor syncThreads) throws Failure {
        try {
            return new PartialFile(
                    place, claimed, attributes, syncThreads, FileChannel.open(claimed, WRITE, NOFOLLOW_LINKS));
        } catch (IOException e) {
            throw place.cannotStore(e);
        }
    }

    /** For a large file: keeps its first bytes, and lets a later transfer have what is written if this one is cut off. */
    void makeResumable(long kept) throws Failure {
        try {
            if (!lock() || !Files.exists(temporary, NOFOLLOW_LINKS)) {
                throw new IOException("Another receiver is storing it too.");
            }
            channel.truncate(kept);
        } catch (IOException e) {
            throw place.cannotStore(e);
        }
        length = kept;
        resumable = true;
    }

    /** So many bytes of data are to come. */
    void expect(long bytes) throws Failure {
        reserve(bytes);
        if (bytes >= DIRECT_BYTES && place.folder().volume().suitsDirectWrites()) {
            direct = DirectWriter.open(temporary, channel, syncThreads);
        }
    }

    private void reserve(long bytes) throws Failure {
        // A small file need not ask, unless it could take space that another was promised.
        if (bytes >= LARGE_BYTES || Reservation.isAnyHeld()) {
            space.take(bytes, place.folder().path(), place.shown());
        }
    }

    void write(ByteBuffer bytes) throws Failure {
        // A sender may give more than it announced, as for a stream, and must not take what others were promised.
        if (!space.covers(bytes.remaining())) {
            reserve(bytes.remaining());
        }
        space.use(bytes.remaining());
        int count = bytes.remaining();
        try {
            if (direct == null) {
                writeCached(bytes);
            } else {
                direct.write(bytes, length);
            }
            length += count;
            endsInHole &= count == 0;
        } catch (IOException e) {
            // A full disk needs the space more than the next transfer needs the start.
            resumable = false;
            throw place.cannotStore(e);
        }
    }

    void skip(long hole) {
        length += hole;
        endsInHole |= hole > 0;
    }

    /** The file is whole. What is left is the {@link Committer}'s. */
    void finish() throws Failure {
        resumable = false;
        space.use(Long.MAX_VALUE);
        try {
            closeDirect();
            if (endsInHole) {
                // A channel cannot lengthen a file, so this writes in a block past the end and cuts that off.
                channel.write(ByteBuffer.allocate(1), Math.ceilDiv(length, BLOCK_BYTES) * BLOCK_BYTES);
                channel.truncate(length);
            }
            place.apply(attributes, temporary);
            if (length < LARGE_BYTES && place.folder().volume().deferSync()) {
                channel.close();
            }
        } catch (IOException e) {
            throw place.cannotStore(e);
        }
    }

    /** The transfer was cut off. What there is of a large file stays, for the next to resume. */
    void suspend() throws Failure {
        spared = resumable && length > 0;
        close();
    }

    @Override
    public boolean holdsDescriptor() {
        return channel.isOpen();
    }

    @Override
    public boolean needsSync() {
        return channel.isOpen();
    }

    @Override
    public void sync() throws Failure {
        try {
            // The kernel reports a failed write only once, so no earlier sync's failure may be lost.
            writeBehind.await();
            channel.force(true);
            channel.close();
        } catch (IOException e) {
            throw place.cannotStore(e);
        }
    }

    @Override
    public void commit() throws Failure {
        try {
            place.fillWith(temporary, attributes);
            spared = true;
        } catch (IOException e) {
            throw place.cannotStore(e);
        }
    }

    /** Removes the file, unless it was committed or suspended. */
    @Override
    public void close() throws Failure {
        space.use(Long.MAX_VALUE);
        try (channel) {
            try {
                closeDirect();
            } finally {
                if (!spared) {
                    Files.deleteIfExists(temporary);
                }
            }
        } catch (IOException e) {
            throw place.cannotStore(e);
        }
    }

    /** Keeps the receivers in other processes from {@linkplain Leftovers#claim claiming} the file. */
    private boolean lock() {
        try {
            return channel.tryLock() != null;
        } catch (IOException noLocks) {
            // Then nobody can claim it.
            return true;
        }
    }

    private void writeCached(ByteBuffer bytes) throws IOException {
        unsynced += bytes.remaining();
        for (long position = length; bytes.hasRemaining(); ) {
            position += channel.write(bytes, position);
        }
        if (unsynced >= WRITE_BEHIND_BYTES && writeBehind.isIdle()) {
            unsynced = 0;
            writeBehind.start(() -> channel.force(false));
        }
    }

    private void closeDirect() throws IOException {
        try (DirectWriter _ = direct) {
            direct = null;
        }
    }
}
