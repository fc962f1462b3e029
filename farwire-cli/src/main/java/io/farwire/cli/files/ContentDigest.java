package io.farwire.cli.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;

/**
 * Tells whether two files have the same content. It is the SHA-256 of each 64 KiB block that is not all zeros, after its
 * u64 position, and then of the u64 length. So holes need not be read, and need not be in the same places at both ends.
 */
final class ContentDigest {
    /** Learns how the reading goes, and may end it by throwing. */
    interface Progress {
        void advanced(long bytes) throws IOException;
    }

    static final int BYTES = 32;

    private static final int BLOCK_BYTES = 64 << 10;
    private static final byte[] ZEROS = new byte[BLOCK_BYTES];

    private ContentDigest() {}

    /** Of the first {@code limit} bytes, or of all if there are fewer. */
    static byte[] of(SourceFile file, long limit, Progress progress) throws IOException {
        MessageDigest sha = sha256();
        ByteBuffer block = ByteBuffer.allocate((int) Math.min(BLOCK_BYTES, limit));
        long position = 0;
        do {
            position = Math.min(file.nextData(position), limit) / BLOCK_BYTES * BLOCK_BYTES;
            block.clear().limit((int) Math.min(BLOCK_BYTES, limit - position));
            int length = fill(block, file, position);
            if (!Arrays.equals(block.array(), 0, length, ZEROS, 0, length)) {
                sha.update(littleEndian(position));
                sha.update(block.array(), 0, length);
            }
            position += length;
            progress.advanced(length);
        } while (block.position() == BLOCK_BYTES);
        return sha.digest(littleEndian(position));
    }

    /** Of a file at the receiver, where no link is followed. */
    static byte[] of(Path path, long size, Progress progress) throws IOException {
        try (var file = new SourceFile(path, size, NOFOLLOW_LINKS)) {
            return of(file, size, progress);
        }
    }

    /** Whether two entries at the receiver are files with the same content, or links with the same target. */
    static boolean areSame(Path one, Path other) throws IOException {
        Stat first = Stat.of(one, NOFOLLOW_LINKS);
        Stat second = Stat.of(other, NOFOLLOW_LINKS);
        if (first.isSymlink() && second.isSymlink()) {
            return Arrays.equals(Libc.readLink(one), Libc.readLink(other));
        }
        return first.isFile()
                && second.isFile()
                && first.size() == second.size()
                && Arrays.equals(of(one, first.size(), _ -> {}), of(other, second.size(), _ -> {}));
    }

    static byte[] littleEndian(long value) {
        return ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(value)
                .array();
    }

    private static int fill(ByteBuffer block, SourceFile file, long position) throws IOException {
        for (int read = 0; read >= 0 && block.hasRemaining(); ) {
            read = file.read(block, position + block.position());
        }
        return block.position();
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JDK has SHA-256.", e);
        }
    }
}
