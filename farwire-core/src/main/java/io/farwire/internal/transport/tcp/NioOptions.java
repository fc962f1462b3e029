package io.farwire.internal.transport.tcp;

import io.farwire.internal.runtime.log.Log;
import io.farwire.spi.TcpOption;
import io.farwire.spi.TcpOptions;
import java.io.IOException;
import java.net.SocketOption;
import java.nio.channels.NetworkChannel;
import org.jspecify.annotations.Nullable;

/** Sets and reads the options of one of the JDK's sockets. One that the JDK lacks reads as 0. */
record NioOptions(NetworkChannel channel) implements TcpOptions.Target {
    @Override
    public void set(TcpOption option, int value) throws IOException {
        SocketOption<?> known = find(option);
        if (known != null) {
            set(known, option.isFlag() ? Boolean.valueOf(value != 0) : (Object) value);
        } else if (value != 0) {
            Log.warn(option + " has no effect: this socket of the JDK's lacks it."
                    + " Farwire's own have it, on Linux with native access and the setting native=true.");
        }
    }

    private <T> void set(SocketOption<T> option, Object value) throws IOException {
        channel.setOption(option, option.type().cast(value));
    }

    @Override
    public int get(TcpOption option) throws IOException {
        SocketOption<?> known = find(option);
        if (known == null) {
            return 0;
        }
        Object value = channel.getOption(known);
        return value instanceof Boolean on ? (on ? 1 : 0) : (Integer) value;
    }

    /** By name, since some are in the module jdk.net, which a runtime need not have. */
    private @Nullable SocketOption<?> find(TcpOption option) {
        String name = switch (option) {
            case TCP_KEEPINTVL -> "TCP_KEEPINTERVAL";
            case TCP_KEEPCNT -> "TCP_KEEPCOUNT";
            default -> option.name();
        };
        return channel.supportedOptions().stream()
                .filter(supported -> supported.name().equals(name))
                .findAny()
                .orElse(null);
    }
}
