package io.farwire.nio;

import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.nio.internal.channel.FarwireServerSocketChannel;
import io.farwire.nio.internal.channel.FarwireSocketChannel;
import io.farwire.nio.internal.channel.JdkChannels;
import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.nio.internal.runtime.JdkProvider;
import io.farwire.nio.internal.runtime.Options;
import io.farwire.nio.internal.runtime.ProviderLog;
import io.farwire.nio.internal.selector.FarwireSelector;
import io.farwire.nio.internal.upgrade.ProviderContext;
import io.farwire.spi.Adapters;
import java.io.IOException;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.nio.channels.Channel;
import java.nio.channels.DatagramChannel;
import java.nio.channels.Pipe;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Gives a program socket channels that move to shared memory or RDMA when the other end runs this provider too, and
 * that are plain TCP otherwise. Datagram, pipe and Unix-domain channels are the JDK's own. Any thread may use it.
 *
 * <p>{@code farwire run} installs it, and so does its jar as a {@code -javaagent}. It takes {@link Settings} from the
 * system properties and the environment, with two more: {@code farwire.peers} or {@code FARWIRE_PEERS} lists the
 * networks whose connections may move, and {@code farwire.log} or {@code FARWIRE_LOG} is {@code info} or {@code debug}.
 */
public final class FarwireSelectorProvider extends SelectorProvider {
    private final SelectorProvider jdk = JdkProvider.get();
    private final @Nullable ProviderContext context;
    /** Makes the channels that never move. */
    private final SelectorProvider others;

    /**
     * Reads the settings. If Farwire cannot start, it warns once and hands out the JDK's own channels and selectors.
     *
     * @throws IllegalStateException if {@code java.base} does not export {@code sun.nio.ch} to this class
     */
    public FarwireSelectorProvider() {
        context = startOrWarn();
        others = context == null ? jdk : JdkChannels.of(this);
    }

    FarwireSelectorProvider(Options options) throws IOException {
        context = new ProviderContext(options);
        others = JdkChannels.of(this);
    }

    /** The transport that a channel's bytes take: {@code TCP} unless it is this provider's, and has been upgraded. */
    public static Transport transportOf(SocketChannel channel) {
        // The channel's class cannot even be loaded in a JVM where the provider is not installed.
        return channel.provider() instanceof FarwireSelectorProvider && channel instanceof FarwireSocketChannel ours
                ? ours.transport()
                : Transport.TCP;
    }

    private @Nullable ProviderContext startOrWarn() {
        try {
            Options options = Options.ofProcess();
            if (!options.config().nativeCalls() || !Adapters.isNativeAvailable()) {
                throw new IllegalArgumentException(
                        "It takes 64-bit Linux, --enable-native-access=ALL-UNNAMED, and the setting native=true.");
            }
            // The selector builds on classes that a later JDK may change, which had better show now.
            try (Selector trial = FarwireSelector.open(this, options.config())) {
                trial.selectNow();
            }
            return new ProviderContext(options);
        } catch (IOException | RuntimeException | LinkageError | OutOfMemoryError failure) {
            ProviderLog.warn("running on plain NIO. "
                    + (failure instanceof IllegalArgumentException ? failure.getMessage() : failure));
            return null;
        }
    }

    ProviderContext context() {
        return Objects.requireNonNull(context);
    }

    @Override
    public AbstractSelector openSelector() throws IOException {
        return context == null ? jdk.openSelector() : open(() -> FarwireSelector.open(this, context().config));
    }

    @Override
    public SocketChannel openSocketChannel() throws IOException {
        return wrap(this.<SocketChannel>open(jdk::openSocketChannel));
    }

    @Override
    public SocketChannel openSocketChannel(ProtocolFamily family) throws IOException {
        boolean unix = family == StandardProtocolFamily.UNIX;
        SocketChannel channel = open(() -> (unix ? others : jdk).openSocketChannel(family));
        return unix ? channel : wrap(channel);
    }

    @Override
    public ServerSocketChannel openServerSocketChannel() throws IOException {
        return wrap(this.<ServerSocketChannel>open(jdk::openServerSocketChannel));
    }

    @Override
    public ServerSocketChannel openServerSocketChannel(ProtocolFamily family) throws IOException {
        boolean unix = family == StandardProtocolFamily.UNIX;
        ServerSocketChannel channel = open(() -> (unix ? others : jdk).openServerSocketChannel(family));
        return unix ? channel : wrap(channel);
    }

    private <T> T open(DescriptorBudget.Opener<T> opener) throws IOException {
        return context == null ? opener.open() : context.budget.open(opener);
    }

    // Factories with the JDK's types, so that verifying this class loads none that needs sun.nio.ch.
    private SocketChannel wrap(SocketChannel tcp) throws IOException {
        return context == null ? tcp : FarwireSocketChannel.around(this, context, tcp);
    }

    private ServerSocketChannel wrap(ServerSocketChannel tcp) throws IOException {
        return context == null ? tcp : FarwireServerSocketChannel.around(this, context, tcp);
    }

    @Override
    public DatagramChannel openDatagramChannel() throws IOException {
        return open(others::openDatagramChannel);
    }

    @Override
    public DatagramChannel openDatagramChannel(ProtocolFamily family) throws IOException {
        return open(() -> others.openDatagramChannel(family));
    }

    @Override
    public Pipe openPipe() throws IOException {
        return open(others::openPipe);
    }

    @Override
    public @Nullable Channel inheritedChannel() throws IOException {
        return jdk.inheritedChannel();
    }
}
