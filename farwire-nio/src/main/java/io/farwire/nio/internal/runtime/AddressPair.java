package io.farwire.nio.internal.runtime;

import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.SocketChannel;

/** The addresses of a TCP connection, as one of its ends sees them. */
public record AddressPair(InetSocketAddress local, InetSocketAddress remote) {
    /** For a channel that is connected, or was. */
    public static AddressPair of(SocketChannel tcp) {
        Socket socket = tcp.socket();
        return new AddressPair((InetSocketAddress) socket.getLocalSocketAddress(), (InetSocketAddress)
                socket.getRemoteSocketAddress());
    }

    public AddressPair reversed() {
        return new AddressPair(remote, local);
    }

    /** Whether both are on this host, going by the source address that the kernel picks for one of its own. */
    public boolean areOnOneHost() {
        return remote.getAddress().isLoopbackAddress() || remote.getAddress().equals(local.getAddress());
    }
}
