package io.farwire.nio.internal.upgrade;

import io.farwire.internal.runtime.os.OsException;
import io.farwire.internal.runtime.os.SocketOptions;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.nio.internal.backend.Token;
import io.farwire.nio.internal.selector.KernelSocket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/**
 * Tells a server, with no byte in the stream, that a TCP connection's client expects a {@link Token}. Anyone on a host
 * can announce any of its ports, but only a socket's owner can choose the hop limit of its SYN. Systems start from 64,
 * 128 or 255, so a SYN that arrives with 192, less a few routers, was marked on purpose.
 */
final class SynMark {
    private static final int HOP_LIMIT = 192;
    private static final int MAX_ROUTERS = 31;

    private SynMark() {}

    /** Starts a connect. Only the first SYN is marked, so a connection that needs another stays on TCP. */
    static void connect(SocketChannel tcp, InetSocketAddress to, Sockets calls) throws IOException {
        SocketOptions options = new SocketOptions(calls);
        int descriptor = KernelSocket.of(tcp).descriptor();
        setHopLimit(options, descriptor, HOP_LIMIT);
        // If this fails, the JDK has closed the socket.
        tcp.connect(to);
        setHopLimit(options, descriptor, SocketOptions.NO_HOP_LIMIT);
    }

    private static void setHopLimit(SocketOptions options, int descriptor, int hops) {
        try {
            options.setHopLimit(descriptor, hops);
        } catch (OsException _) {
            // Then the server takes the connection for a plain one, and says so at the upgrade listener.
        }
    }

    /** Must precede the connections that {@link #isOn} is asked about. */
    static void watchFor(ServerSocketChannel tcp) throws OsException {
        new SocketOptions(new Sockets()).saveSyns(KernelSocket.of(tcp).descriptor());
    }

    /** It can be asked only once about each socket. */
    static boolean isOn(SocketChannel accepted, Sockets calls) {
        int hops =
                new SocketOptions(calls).synHopLimit(KernelSocket.of(accepted).descriptor());
        return hops <= HOP_LIMIT && hops >= HOP_LIMIT - MAX_ROUTERS;
    }
}
