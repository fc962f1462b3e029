package io.farwire.benchmarks.scale;

import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_READ;

import io.farwire.benchmarks.Job;
import io.farwire.benchmarks.nio.SelectorProgram;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/** An ordinary NIO program, the same on any provider: one selector at the server, and blocking calls at the client. */
public final class NioScaleProgram extends ScaleProgram {

    private final ByteBuffer buffer = ByteBuffer.allocateDirect(64 * 1024);
    private final List<Closeable> opened = new ArrayList<>();
    private String transport = "";
    private String host = "";

    public NioScaleProgram() {}

    @Override
    void start(Job job) {
        transport = job.text("transport");
        host = job.text("host");
    }

    @Override
    String listen(Job job) throws IOException {
        Selector selector = own(Selector.open());
        ServerSocketChannel server = own(ServerSocketChannel.open()).bind(at(0));
        server.configureBlocking(false).register(selector, OP_ACCEPT);
        Thread.ofPlatform().daemon().start(() -> serve(server, selector));
        return String.valueOf(server.socket().getLocalPort());
    }

    private void serve(ServerSocketChannel server, Selector selector) {
        try {
            while (selector.isOpen()) {
                selector.select();
                for (SelectionKey key : selector.selectedKeys()) {
                    if (key.channel() instanceof SocketChannel client) {
                        echo(client);
                    } else {
                        accept(server, selector);
                    }
                }
                selector.selectedKeys().clear();
            }
        } catch (ClosedSelectorException _) {
            // The last client has gone.
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private void accept(ServerSocketChannel server, Selector selector) throws IOException {
        SocketChannel client = server.accept();
        if (client != null) {
            client.setOption(StandardSocketOptions.TCP_NODELAY, true);
            client.configureBlocking(false).register(selector, OP_READ);
            onOpen();
        }
    }

    private void echo(SocketChannel client) throws IOException {
        if (client.read(buffer.clear()) < 0) {
            client.close();
            onClosed();
            return;
        }
        buffer.flip();
        while (buffer.hasRemaining()) {
            client.write(buffer);
        }
    }

    @Override
    Peer connect(String address) throws IOException {
        SocketChannel channel = own(SocketChannel.open(at(Integer.parseInt(address))));
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        SelectorProgram.requireTransport(channel, transport);
        return new Peer() {
            @Override
            public void roundTrip(int bytes) throws IOException {
                channel.write(buffer.clear().limit(bytes));
                buffer.rewind();
                while (buffer.hasRemaining()) {
                    if (channel.read(buffer) < 0) {
                        throw new EOFException("The server has gone.");
                    }
                }
            }

            @Override
            public void close() throws IOException {
                channel.close();
            }
        };
    }

    @Override
    void stop() throws IOException {
        for (Closeable resource : opened) {
            resource.close();
        }
    }

    private <T extends Closeable> T own(T resource) {
        opened.add(resource);
        return resource;
    }

    private InetSocketAddress at(int port) {
        return new InetSocketAddress(InetAddress.ofLiteral(host), port);
    }
}
