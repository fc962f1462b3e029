package io.farwire.nio;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** An ordinary server, {@code selector|threads HOST}, that gets into trouble as the lines on its input tell it to. */
final class EchoServer {
    private static final List<FileInputStream> FILES = new ArrayList<>();

    private EchoServer() {}

    public static void main(String[] arguments) throws Exception {
        if (SelectorProvider.provider() instanceof FarwireSelectorProvider) {
            loadClassesBeside(FarwireSelectorProvider.class);
        }
        ServerSocketChannel server =
                ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.ofLiteral(arguments[1]), 0), 1024);
        Selector selector = arguments[0].equals("selector") ? Selector.open() : null;
        if (selector != null) {
            server.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
        }
        Thread.ofPlatform().daemon().start(() -> serve(server, selector));
        IO.println("port " + server.socket().getLocalPort());
        int done = 0;
        for (String line; (line = IO.readln()) != null; ) {
            obey(line.split(" ", -1));
            IO.println("done " + done++ + ".");
        }
    }

    /** A jar is open already. A class in a folder takes a descriptor to load, and one failure to do so is final. */
    private static void loadClassesBeside(Class<?> type) throws Exception {
        Path root =
                Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.toList()) {
                String name = root.relativize(file).toString();
                if (name.endsWith(".class") && !name.contains("-")) {
                    Class.forName(name.replace(".class", "").replace('/', '.'), false, type.getClassLoader());
                }
            }
        }
    }

    private static void obey(String[] command) throws IOException {
        switch (command[0]) {
            case "open" -> openFiles(Integer.parseInt(command[1]));
            case "leave" -> leaveFree(Integer.parseInt(command[1]));
            case "release" -> closeFiles(FILES.size());
            case "break-log" -> System.setErr(new BrokenStream());
            default -> fillHeap();
        }
    }

    /** The later ones at a program's pace, rather than all at once. */
    private static void openFiles(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            FILES.add(new FileInputStream("/dev/null"));
            LockSupport.parkNanos(i < count / 2 ? 0 : 40_000_000);
        }
    }

    private static void leaveFree(int count) throws IOException {
        try {
            while (true) {
                FILES.add(new FileInputStream("/dev/null"));
            }
        } catch (IOException full) {
            closeFiles(count);
        }
    }

    private static void closeFiles(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            FILES.removeLast().close();
        }
    }

    /** Keeps it full for a second, taking whatever other threads free. */
    private static void fillHeap() {
        IO.println("filling");
        Object[] chain = null;
        long end = System.nanoTime() + Long.MAX_VALUE / 2;
        for (int size = 1 << 16; end - System.nanoTime() > 0; ) {
            try {
                Object[] link = new Object[size];
                link[0] = chain;
                chain = link;
            } catch (OutOfMemoryError full) {
                end = size == 2 ? System.nanoTime() + 1_000_000_000 : end;
                size = Math.max(1, size / 2);
            }
        }
    }

    private static void serve(ServerSocketChannel server, Selector selector) {
        ByteBuffer bytes = ByteBuffer.allocate(64);
        // Linking a call takes heap, so the first must not be the one that follows a failure.
        LockSupport.parkNanos(1);
        while (server.isOpen()) {
            try {
                if (selector == null) {
                    SocketChannel peer = server.accept();
                    Thread.ofPlatform().daemon().start(() -> echoAll(peer));
                } else {
                    selector.select(key -> onReady(key, bytes));
                }
            } catch (IOException | OutOfMemoryError _) {
                LockSupport.parkNanos(20_000_000);
            }
        }
    }

    private static void onReady(SelectionKey key, ByteBuffer bytes) {
        try {
            if (key.channel() instanceof SocketChannel peer) {
                echo(peer, bytes);
            } else {
                SocketChannel peer = ((ServerSocketChannel) key.channel()).accept();
                if (peer != null) {
                    peer.configureBlocking(false).register(key.selector(), SelectionKey.OP_READ);
                }
            }
        } catch (IOException _) {
            // Out of descriptors. The other keys still get their turn.
            LockSupport.parkNanos(20_000_000);
        }
    }

    private static void echoAll(SocketChannel peer) {
        ByteBuffer bytes = ByteBuffer.allocate(64);
        try {
            while (peer.isOpen()) {
                echo(peer, bytes);
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static void echo(SocketChannel peer, ByteBuffer bytes) throws IOException {
        try {
            if (peer.read(bytes.clear()) >= 0) {
                peer.write(bytes.flip());
                return;
            }
        } catch (IOException _) {
            // The client has gone.
        }
        peer.close();
    }

    private static final class BrokenStream extends PrintStream {
        BrokenStream() {
            super(OutputStream.nullOutputStream());
        }

        @Override
        public void println(String line) {
            throw new OutOfMemoryError("The log is broken.");
        }
    }
}
