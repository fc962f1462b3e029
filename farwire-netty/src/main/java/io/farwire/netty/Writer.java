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
import java.nio.channels.WritableByteChannel;

/** Moves a channel's flushed messages to its stream. A promise completes only after its bytes have been flushed. */
final class Writer implements ChannelOutboundBuffer.MessageProcessor, WritableByteChannel {
    private final SocketStream stream;
    private long written;
    private boolean full;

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
        if (region.transferred() < region.count()) {
            long count = region.transferTo(this, region.transferred());
            stream.flush();
            queue.progress(count);
        }
        if (region.transferred() >= region.count()) {
            queue.remove();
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
    @Override
    public int write(ByteBuffer bytes) throws FarwireException {
        if (full) {
            return 0;
        }
        int count = stream.write(bytes);
        full = bytes.hasRemaining();
        return count;
    }

    @Override
    public boolean isOpen() {
        return true;
    }

    @Override
    public void close() {
        // A file region only borrows this.
    }
}
