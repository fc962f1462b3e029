package io.farwire.cli.files;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/** A file that is open for reading, and where its holes are. Off Linux it seems to have none. */
final class SourceFile implements AutoCloseable {
    private static final int SMALLEST_BLOCK_BYTES = 4096;
    private static final int NO_HOLES = -1;

    private final FileChannel channel;
    private final long size;
    /** The JDK does not show a channel's own. */
    private final int descriptor;

    SourceFile(Path path, long size, LinkOption... options) throws IOException {
        this.channel = FileChannel.open(path, options);
        this.size = size;
        this.descriptor = Libc.IS_LINUX && size > SMALLEST_BLOCK_BYTES ? openIfSparse(path, size, options) : NO_HOLES;
    }

    /** Returns the number of bytes read, or -1 at the end. */
    int read(ByteBuffer into, long position) throws IOException {
        return channel.read(into, position);
    }

    /** The first position from this one that is in no hole. */
    long nextData(long position) {
        return descriptor < 0 || position >= size ? position : Math.min(Libc.seekData(descriptor, position), size);
    }

    /** The start of the first hole after this position, or {@link Long#MAX_VALUE}. */
    long nextHole(long position) {
        long hole = descriptor < 0 ? size : Libc.seekHole(descriptor, position);
        return hole > position && hole < size ? hole : Long.MAX_VALUE;
    }

    /** How many bytes from this position on are in no hole. */
    long dataFrom(long position) {
        long total = 0;
        for (long start = nextData(position); start < size; ) {
            long end = Math.min(nextHole(start), size);
            total += end - start;
            start = nextData(end);
        }
        return total;
    }

    @Override
    public void close() throws IOException {
        if (descriptor >= 0) {
            Libc.close(descriptor);
        }
        channel.close();
    }

    private static int openIfSparse(Path path, long size, LinkOption... options) {
        int descriptor = Libc.open(path, options);
        if (descriptor >= 0 && Libc.seekHole(descriptor, 0) >= size) {
            Libc.close(descriptor);
            return NO_HOLES;
        }
        return descriptor;
    }
}
