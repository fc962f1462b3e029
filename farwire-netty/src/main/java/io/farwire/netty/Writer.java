package io.farwire.netty;

import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.spi.SocketStream;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Moves a channel's flushed messages to its stream. A promise completes only after its bytes have been flushed. */
final class Writer implements ChannelOutboundBuffer.MessageProcessor {
    private final SocketStream stream;
    private long written;
    private boolean full;

    /** What has been read from the file region at the head of the queue, and not yet written. */
    private @Nullable ByteBuf fileBlock;

    Writer(SocketStream stream) {
        this.stream = stream;
    }

    /** Whether the last write ran out of space, so that the stream will announce more. */
    boolean isFull() {
        return full;
    }

    /** Returns false if messages are left. */
    boolean write(ChannelOutboundBuffer queue, int rounds) throws Exception {
        full = false;
        try {
            for (int round = 0; round < rounds && !full && !queue.isEmpty(); round++) {
                if (queue.current() instanceof FileRegion region) {
                    writeFile(queue, region);
                } else {
                    writeBuffers(queue);
                }
            }
        } catch (FarwireException failure) {
            throw SocketFailures.ofTransfer(failure);
        }
        return queue.isEmpty();
    }

    private void writeBuffers(ChannelOutboundBuffer queue) throws Exception {
        written = 0;
        queue.forEachFlushedMessage(this);
        stream.flush();
        queue.removeBytes(written);
    }

    private void writeFile(ChannelOutboundBuffer queue, FileRegion region) throws IOException {
        if (fileBlock == null && region.transferred() < region.count()) {
            fileBlock = FileBlocks.next(region);
        }
        written = 0;
        if (fileBlock != null) {
            var _ = processMessage(fileBlock);
            stream.flush();
            if (!fileBlock.skipBytes((int) written).isReadable()) {
                discard();
            }
        }
        // Settled before the progress is told, since a listener may close the channel.
        boolean finished = fileBlock == null && region.transferred() >= region.count();
        if (written > 0) {
            queue.progress(written);
        }
        if (finished) {
            queue.remove();
        }
    }

    /** Frees what was read ahead. It must be called when the queue's messages fail. */
    void discard() {
        if (fileBlock != null) {
            fileBlock.release();
            fileBlock = null;
        }
    }

    @Override
    public boolean processMessage(Object message) throws FarwireException {
        if (!(message instanceof ByteBuf buffer)) {
            return false;
        }
        int length = buffer.readableBytes();
        if (length > 0 && buffer.nioBufferCount() == 1) {
            written += write(buffer, buffer.internalNioBuffer(buffer.readerIndex(), length));
        } else if (length > 0) {
            for (ByteBuffer part : buffer.nioBuffers()) {
                written += write(part);
            }
        }
        return !full;
    }

    private int write(ByteBuf buffer, ByteBuffer bytes) throws FarwireException {
        int length = bytes.remaining();
        // Without a card, the copy into the ring or the socket's buffer is the only one either way.
        boolean pays = length >= SocketStream.LARGE_BYTES && stream.connection().transport() == Transport.RDMA;
        Buffer memory = pays ? RegisteredByteBuf.soleMemoryOf(buffer) : null;
        if (memory == null) {
            return write(bytes);
        }
        long offset = MemorySegment.ofBuffer(bytes).address() - memory.segment().address();
        int count = stream.writeInPlace(memory, offset, length);
        full = count < length;
        return count;
    }

    /** Once a write has fallen short, none may follow it in this round, even if space has appeared. */
    private int write(ByteBuffer bytes) throws FarwireException {
        if (full) {
            return 0;
        }
        int count = stream.write(bytes);
        full = bytes.hasRemaining();
        return count;
    }
}
