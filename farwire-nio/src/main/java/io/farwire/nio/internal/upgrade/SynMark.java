package io.farwire.nio.internal.upgrade;

import io.farwire.nio.internal.backend.Token;
import io.farwire.nio.internal.selector.KernelSocket;
import io.farwire.spi.Adapters;
import io.farwire.spi.SystemCalls;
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
    static void connect(SocketChannel tcp, InetSocketAddress to, SystemCalls calls) throws IOException {
        int descriptor = KernelSocket.of(tcp).descriptor();
        setHopLimit(calls, descriptor, HOP_LIMIT);
        // If this fails, the JDK has closed the socket.
        tcp.connect(to);
        setHopLimit(calls, descriptor, SystemCalls.NO_HOP_LIMIT);
    }

    private static void setHopLimit(SystemCalls calls, int descriptor, int hops) {
        try {
            calls.setHopLimit(descriptor, hops);
        } catch (IOException _) {
            // Then the server takes the connection for a plain one, and says so at the upgrade listener.
        }
    }

    /** Must precede the connections that {@link #isOn} is asked about. */
    static void watchFor(ServerSocketChannel tcp) throws IOException {
        Adapters.systemCalls().saveSyns(KernelSocket.of(tcp).descriptor());
    }

    /** It can be asked only once about each socket. */
    static boolean isOn(SocketChannel accepted, SystemCalls calls) {
        int hops = calls.synHopLimit(KernelSocket.of(accepted).descriptor());
        return hops <= HOP_LIMIT && hops >= HOP_LIMIT - MAX_ROUTERS;
    }
}
