package io.farwire.nio.internal.channel;

import java.io.IOException;
import java.net.SocketException;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.Channel;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.NotYetBoundException;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;

/** What the two {@code socket()} views have in common. */
final class Adaptors {
    interface Call {
        void run() throws IOException;
    }

    private Adaptors() {}

    /** Makes a channel's call, and reports a wrong state as a socket would. */
    static void asSocket(Call call) throws IOException {
        try {
            call.run();
        } catch (NotYetConnectedException wrong) {
            throw new SocketException("Socket is not connected", wrong);
        } catch (AlreadyBoundException wrong) {
            throw new SocketException("Already bound", wrong);
        } catch (AlreadyConnectedException wrong) {
            throw new SocketException("Already connected", wrong);
        } catch (NotYetBoundException wrong) {
            throw new SocketException("Socket is not bound yet", wrong);
        } catch (UnsupportedAddressTypeException wrong) {
            throw new SocketException("Unsupported address type", wrong);
        } catch (UnresolvedAddressException wrong) {
            throw new SocketException("Unresolved address", wrong);
        }
    }

    static void checkOpen(Channel channel) throws SocketException {
        if (!channel.isOpen()) {
            throw new SocketException("Socket is closed");
        }
    }

    static void checkBlocking(SelectableChannel channel) {
        if (!channel.isBlocking()) {
            throw new IllegalBlockingModeException();
        }
    }
}
