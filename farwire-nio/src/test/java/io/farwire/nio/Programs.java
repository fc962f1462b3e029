package io.farwire.nio;

import static io.farwire.nio.Io.noise;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;

/** An ordinary program: {@code ROLE PORT}. It connects to loopback. */
final class Programs {
    static final int BYTES = 16 << 20;

    private Programs() {}

    public static void main(String[] arguments) throws IOException {
        SocketChannel channel = SocketChannel.open(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[1])));
        switch (arguments[0]) {
            case "fill" -> IO.println("wrote " + fill(channel));
            case "fill-and-close" -> {
                IO.println("wrote " + fill(channel));
                channel.close();
            }
            case "write-at-exit" -> {
                Thread.ofPlatform().daemon().start(() -> writeOnAndOn(channel));
                IO.readln();
            }
            case "echo-at-exit" -> Runtime.getRuntime().addShutdownHook(new Thread(() -> echo(channel)));
            default -> echo(channel);
        }
        IO.println("over " + FarwireSelectorProvider.transportOf(channel).name());
    }

    private static int fill(SocketChannel channel) throws IOException {
        channel.configureBlocking(false);
        return Io.fill(channel, Selector.open(), noise(BYTES));
    }

    private static void writeOnAndOn(SocketChannel channel) {
        try {
            for (int i = 0; i < BYTES; i++) {
                channel.write(ByteBuffer.allocate(1024));
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static void echo(SocketChannel channel) {
        try {
            channel.socket().getInputStream().transferTo(channel.socket().getOutputStream());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
