package io.farwire.benchmarks.threads;

import io.farwire.benchmarks.Callers;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Job;
import io.farwire.benchmarks.Program;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/** A blocking socket for each thread, and a thread for each socket at the server. */
public final class SocketProgram implements Program {
    public SocketProgram() {}

    @Override
    public void serve(Job job, Consumer<String> onListening) throws Exception {
        int count = job.number("threads");
        try (ServerSocketChannel listener = ServerSocketChannel.open().bind(address(0), count);
                ExecutorService threads = Executors.newCachedThreadPool()) {
            onListening.accept(String.valueOf(listener.socket().getLocalPort()));
            for (int i = 0; i < count; i++) {
                SocketChannel client = listener.accept().setOption(StandardSocketOptions.TCP_NODELAY, true);
                var _ = threads.submit(() -> echo(client, ByteBuffer.allocateDirect(job.size())));
            }
        }
    }

    private static InetSocketAddress address(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    private static boolean echo(SocketChannel client, ByteBuffer bytes) throws IOException {
        try (client) {
            while (client.read(bytes.clear()) >= 0) {
                client.write(bytes.flip());
            }
            return true;
        }
    }

    @Override
    public Map<Figure, Double> measure(Job job, String port) throws Exception {
        List<SocketChannel> sockets = new ArrayList<>();
        try {
            while (sockets.size() < job.number("threads")) {
                sockets.add(SocketChannel.open(address(Integer.parseInt(port)))
                        .setOption(StandardSocketOptions.TCP_NODELAY, true));
            }
            return Callers.measure(job, number -> {
                ByteBuffer bytes = ByteBuffer.allocateDirect(job.size());
                return () -> request(sockets.get(number), bytes);
            });
        } finally {
            for (SocketChannel socket : sockets) {
                socket.close();
            }
        }
    }

    private static void request(SocketChannel server, ByteBuffer bytes) throws IOException {
        server.write(bytes.clear());
        for (bytes.clear(); bytes.hasRemaining(); ) {
            if (server.read(bytes) < 0) {
                throw new EOFException();
            }
        }
    }
}
