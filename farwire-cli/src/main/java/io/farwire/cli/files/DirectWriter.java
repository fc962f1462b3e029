package io.farwire.cli.files;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Writes a large file past the page cache. Filling that costs more than the disk does, and evicts what other programs
 * need. One chunk is written while the next is filled, and never two at once, so a kill leaves the start of the file.
 */
final class DirectWriter implements AutoCloseable {
    private static final int CHUNK_BYTES = 4 << 20;
    private static final int ALIGNMENT = 64 << 10;

    private final int descriptor;
    /** The same file, for what is not a whole chunk: the ends, and the edges of holes. */
    private final FileChannel cached;

    private final BackgroundIo background;
    private final Arena arena = Arena.ofShared();
    private MemorySegment filling = arena.allocate(CHUNK_BYTES, ALIGNMENT);
    private MemorySegment writing = arena.allocate(CHUNK_BYTES, ALIGNMENT);
    private long start;
    private int filled;

    private DirectWriter(int descriptor, FileChannel cached, Executor threads) {
        this.descriptor = descriptor;
        this.cached = cached;
        this.background = new BackgroundIo(threads);
    }

    /** Null if the file system does not offer this. */
    static @Nullable DirectWriter open(Path file, FileChannel cached, Executor threads) {
        int descriptor = Libc.openDirect(file);
        return descriptor < 0 ? null : new DirectWriter(descriptor, cached, threads);
    }

    /** Consumes the bytes. Positions must rise. A failure may show only in a later call. */
    void write(ByteBuffer bytes, long position) throws IOException {
        if (position != start + filled) {
            submit();
            start = position;
        }
        while (bytes.hasRemaining()) {
            int room = (int) (CHUNK_BYTES - (start + filled) % CHUNK_BYTES);
            int length = Math.min(room, bytes.remaining());
            MemorySegment.copy(MemorySegment.ofBuffer(bytes), 0, filling, filled, length);
            bytes.position(bytes.position() + length);
            filled += length;
            if (length == room) {
                submit();
            }
        }
    }

    /** Writes what is left. */
    @Override
    public void close() throws IOException {
        try (arena) {
            submit();
            background.await();
        } finally {
            Libc.close(descriptor);
        }
    }

    private void submit() throws IOException {
        background.await();
        MemorySegment chunk = filling.asSlice(0, filled);
        long position = start;
        MemorySegment free = writing;
        writing = filling;
        filling = free;
        start += filled;
        filled = 0;
        background.start(() -> store(chunk, position));
    }

    private void store(MemorySegment chunk, long position) throws IOException {
        int written = chunk.byteSize() == CHUNK_BYTES ? Libc.writeAt(descriptor, chunk, position) : 0;
        for (ByteBuffer rest = chunk.asByteBuffer().position(written); rest.hasRemaining(); ) {
            cached.write(rest, position + rest.position());
        }
    }
}
