package io.farwire.netty;

import io.farwire.testkit.Await;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.ByteArrayOutputStream;
import java.util.concurrent.CompletableFuture;

/** Keeps what one channel receives. */
class Collector extends ChannelInboundHandlerAdapter {
    final CompletableFuture<Channel> active = new CompletableFuture<>();
    final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    final CompletableFuture<byte[]> whole = new CompletableFuture<>();
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    int size() {
        return bytes.size();
    }

    byte[] await(int length) {
        Await.until(length + " bytes", () -> bytes.size() >= length);
        return bytes.toByteArray();
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        active.complete(context.channel());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf buffer = (ByteBuf) message;
        byte[] copy = ByteBufUtil.getBytes(buffer);
        dispose(buffer);
        bytes.writeBytes(copy);
    }

    void dispose(ByteBuf buffer) {
        buffer.release();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        failure.complete(cause);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        whole.complete(bytes.toByteArray());
    }
}
