package io.farwire.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import org.jspecify.annotations.Nullable;

/**
 * Reads a file region into pooled buffers. Towards a channel that is not the JDK's own, {@link FileChannel#transferTo} goes
 * through 8 KiB of heap at a time, so Netty's own kind of region is read from its file instead.
 */
final class FileBlocks {
    /** A channel that is held back keeps one block, and a block should still be in the cache when it is copied. */
    static final int BLOCK_BYTES = 256 * 1024;

    /** Netty has no public way to either. They are null if its module is not open to this one. */
    private static final @Nullable VarHandle FILE = field("file", FileChannel.class);

    private static final @Nullable VarHandle TRANSFERRED = field("transferred", long.class);

    /** A subclass with a transfer of its own may send something other than the file's bytes. */
    private static final ClassValue<Boolean> IS_PLAIN_FILE = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            try {
                return type.getMethod("transferTo", WritableByteChannel.class, long.class)
                                .getDeclaringClass()
                        == DefaultFileRegion.class;
            } catch (NoSuchMethodException impossible) {
                throw new LinkageError("A FileRegion has no transferTo.", impossible);
            }
        }
    };

    private FileBlocks() {}

    private static @Nullable VarHandle field(String name, Class<?> type) {
        try {
            return MethodHandles.privateLookupIn(DefaultFileRegion.class, MethodHandles.lookup())
                    .findVarHandle(DefaultFileRegion.class, name, type);
        } catch (ReflectiveOperationException _) {
            return null;
        }
    }

    /** The next bytes of a region that has some left, which then count as transferred. The caller must release them. */
    static ByteBuf next(FileRegion region) throws IOException {
        int size = (int) Math.min(BLOCK_BYTES, region.count() - region.transferred());
        ByteBuf block = FarwireAllocator.INSTANCE.directBuffer(size, size);
        try {
            if (!(region instanceof DefaultFileRegion file && readFile(file, block))) {
                var _ = region.transferTo(new Filler(block), region.transferred());
            }
            return block;
        } catch (IOException | RuntimeException | Error failure) {
            block.release();
            throw failure;
        }
    }

    /** Returns false if the region has to transfer its bytes itself. */
    private static boolean readFile(DefaultFileRegion region, ByteBuf block) throws IOException {
        if (FILE == null || TRANSFERRED == null || !IS_PLAIN_FILE.get(region.getClass())) {
            return false;
        }
        region.open();
        FileChannel file = (FileChannel) FILE.get(region);
        if (file == null) {
            // It has been released, which its own transfer reports.
            return false;
        }
        long done = region.transferred();
        int count = block.writeBytes(file, region.position() + done, block.writableBytes());
        if (count < 0) {
            throw new IOException("The file has %d bytes, but its region ends at %d. Was it truncated?"
                    .formatted(file.size(), region.position() + region.count()));
        }
        TRANSFERRED.set(region, done + count);
        return true;
    }

    /** Takes bytes until its block is full. */
    private record Filler(ByteBuf block) implements WritableByteChannel {
        @Override
        public int write(ByteBuffer source) {
            int count = Math.min(source.remaining(), block.writableBytes());
            int limit = source.limit();
            block.writeBytes(source.limit(source.position() + count));
            source.limit(limit);
            return count;
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {
            // A region only borrows this.
        }
    }
}
