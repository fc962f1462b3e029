package io.farwire.netty;

import io.farwire.Transport;
import io.farwire.spi.Adapters;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.TcpOptions;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.RecvByteBufAllocator;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What both kinds of channel can be told: Farwire's own options, and socket options. */
abstract class BaseConfig extends DefaultChannelConfig {
    private final SocketOptions socketOptions;
    private volatile HostedLoop.Options options = new HostedLoop.Options(null, null);
    private volatile boolean settled;

    BaseConfig(Channel channel, RecvByteBufAllocator receiver, SocketOptions socketOptions) {
        super(channel, receiver);
        this.socketOptions = socketOptions;
    }

    /** What the channel's TCP socket is to be given. */
    TcpOptions tcpOptions() {
        return socketOptions.tcp();
    }

    /** The transport and the key, which cannot be changed from now on. */
    final HostedLoop.Options settle() {
        settled = true;
        return options;
    }

    @Override
    public Map<ChannelOption<?>, Object> getOptions() {
        return getOptions(super.getOptions(), FarwireChannelOption.TRANSPORT);
    }

    @Override
    @SuppressWarnings("unchecked") // Each value is filed under its own option.
    public <T> @Nullable T getOption(ChannelOption<T> option) {
        if (option.equals(FarwireChannelOption.TRANSPORT)) {
            return (T) options.transport();
        }
        Object value = socketOptions.get(option);
        return value != null ? (T) value : super.getOption(option);
    }

    @Override
    public <T> boolean setOption(ChannelOption<T> option, T value) {
        validate(option, value);
        if (option.equals(FarwireChannelOption.TRANSPORT)) {
            choose(option, new HostedLoop.Options((Transport) value, options.key()));
        } else if (option.equals(FarwireChannelOption.KEY)) {
            choose(option, new HostedLoop.Options(options.transport(), Adapters.checkedKey((byte[]) value)));
        } else if (!socketOptions.set(option, value)) {
            return super.setOption(option, value);
        }
        return true;
    }

    private void choose(ChannelOption<?> option, HostedLoop.Options changed) {
        if (settled) {
            throw new IllegalStateException("It is too late for " + option
                    + ". Set it before connecting or binding: on a server with option(), not childOption().");
        }
        options = changed;
    }

    @SuppressWarnings("unchecked") // Each value is filed under its own option.
    final <T> T get(ChannelOption<T> option) {
        return (T) Objects.requireNonNull(socketOptions.get(option));
    }
}
