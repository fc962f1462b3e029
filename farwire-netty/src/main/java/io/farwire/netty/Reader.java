package io.farwire.netty;

import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.spi.SocketStream;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;

/** Moves a stream's bytes, and then its end, to a channel's pipeline. */
@SuppressWarnings("deprecation") // Channel.Unsafe offers only the older kind of handle.
final class Reader {
    private final Channel channel;
    private final SocketConfig config;
    private final SocketStream stream;
    private volatile boolean shut;
    private boolean requested;
    private boolean finished;

    Reader(Channel channel, SocketConfig config, SocketStream stream) {
        this.channel = channel;
        this.config = config;
        this.stream = stream;
    }

    void request(boolean wanted) {
        requested = wanted;
    }

    /** Whether {@link #read} has anything to do. Bytes wait to be asked for, but the end behind them does not. */
    boolean isDue() {
        return stream.available() > 0 ? requested || config.isAutoRead() : !finished && stream.isExhausted();
    }

    /** Any thread. */
    boolean isShut() {
        return shut;
    }

    void shut() {
        shut = true;
        stream.shutdownInput();
    }

    void read() {
        if (stream.available() > 0) {
            if (isDue()) {
                readBytes();
            }
        } else if (!finished && stream.isExhausted()) {
            finish();
        }
    }

    private void readBytes() {
        ChannelPipeline pipeline = channel.pipeline();
        RecvByteBufAllocator.Handle sizes = channel.unsafe().recvBufAllocHandle();
        sizes.reset(config);
        do {
            ByteBuf bytes = next(sizes);
            sizes.lastBytesRead(bytes.readableBytes());
            sizes.incMessagesRead(1);
            requested = false;
            pipeline.fireChannelRead(bytes);
        } while (stream.available() > 0 && sizes.continueReading());
        sizes.readComplete();
        pipeline.fireChannelReadComplete();
    }

    private ByteBuf next(RecvByteBufAllocator.Handle sizes) {
        Buffer whole = config.allowsReadsInPlace() ? stream.readInPlace() : null;
        if (whole != null) {
            sizes.attemptedBytesRead((int) whole.length());
            return FarwireAllocator.wrap(whole);
        }
        ByteBuf copy = sizes.allocate(config.getAllocator());
        sizes.attemptedBytesRead(copy.writableBytes());
        int count = stream.readAvailable(copy.internalNioBuffer(copy.writerIndex(), copy.writableBytes()));
        return copy.writerIndex(copy.writerIndex() + count);
    }

    private void finish() {
        finished = true;
        ChannelPipeline pipeline = channel.pipeline();
        try {
            stream.checkEndedWell();
        } catch (FarwireException failure) {
            pipeline.fireExceptionCaught(SocketFailures.ofTransfer(failure));
            close();
            return;
        }
        if (!shut) {
            if (!config.isAllowHalfClosure()) {
                close();
                return;
            }
            shut = true;
            pipeline.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
        }
        pipeline.fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
    }

    private void close() {
        channel.unsafe().close(channel.unsafe().voidPromise());
    }
}
