package io.farwire.nio;

import static io.farwire.nio.Io.noise;

import io.farwire.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.concurrent.locks.LockSupport;

/** An ordinary program: {@code ROLE PORT [HOST]}, where the host is loopback unless it is given. */
final class Programs {
    static final int BYTES = 16 << 20;

    private static final int MOST_OF_A_WINDOW = 896 << 10;

    private Programs() {}

    public static void main(String[] arguments) throws IOException {
        InetAddress host = InetAddress.ofLiteral(arguments.length > 2 ? arguments[2] : "127.0.0.1");
        SocketChannel channel = SocketChannel.open(new InetSocketAddress(host, Integer.parseInt(arguments[1])));
        if (arguments[0].startsWith("on-cue:")) {
            IO.println("connected");
            IO.readln();
        }
        switch (arguments[0].replace("on-cue:", "")) {
            case "fill-and-wait" -> {
                IO.println("wrote " + fillToOutliveTheProcess(channel));
                IO.readln();
            }
            case "fill-and-halt" -> {
                IO.println("wrote " + fillToOutliveTheProcess(channel));
                Runtime.getRuntime().halt(0);
            }
            case "leave-unread" -> {
                while (channel.socket().getInputStream().available() == 0) {
                    LockSupport.parkNanos(1_000_000);
                }
                IO.println("arrived");
                IO.readln();
            }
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

    /** On a card, only a blocking write leaves nothing waiting in this process, and the card then needs a moment. */
    private static int fillToOutliveTheProcess(SocketChannel channel) throws IOException {
        if (FarwireSelectorProvider.transportOf(channel) != Transport.RDMA) {
            return fill(channel);
        }
        int written = channel.write(ByteBuffer.wrap(noise(BYTES), 0, MOST_OF_A_WINDOW));
        LockSupport.parkNanos(200_000_000);
        return written;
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
