package io.farwire.nio.internal.channel;

import java.io.IOException;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.nio.channels.Channel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.SelectorProviderImpl;

/**
 * Makes the JDK's datagram, pipe and Unix-domain channels, and is what their {@code provider()} answers. A selector or
 * a TCP channel that is opened from it is Farwire's, so that it works with all the others.
 */
public final class JdkChannels extends SelectorProviderImpl {
    private final SelectorProvider owner;

    private JdkChannels(SelectorProvider owner) {
        this.owner = owner;
    }

    public static SelectorProvider of(SelectorProvider owner) {
        return new JdkChannels(owner);
    }

    @Override
    public AbstractSelector openSelector() throws IOException {
        return owner.openSelector();
    }

    @Override
    public SocketChannel openSocketChannel() throws IOException {
        return owner.openSocketChannel();
    }

    @Override
    public SocketChannel openSocketChannel(ProtocolFamily family) throws IOException {
        return family == StandardProtocolFamily.UNIX
                ? super.openSocketChannel(family)
                : owner.openSocketChannel(family);
    }

    @Override
    public ServerSocketChannel openServerSocketChannel() throws IOException {
        return owner.openServerSocketChannel();
    }

    @Override
    public ServerSocketChannel openServerSocketChannel(ProtocolFamily family) throws IOException {
        return family == StandardProtocolFamily.UNIX
                ? super.openServerSocketChannel(family)
                : owner.openServerSocketChannel(family);
    }

    @Override
    public @Nullable Channel inheritedChannel() throws IOException {
        return owner.inheritedChannel();
    }
}
