package io.farwire.netty;

import io.farwire.spi.Adapters;
import io.farwire.spi.TcpOption;
import io.farwire.spi.TcpOptions;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelOption;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A channel's socket options. They are matched by name, because Netty has a different constant for the same option in each
 * of its transports. Any thread may use it.
 */
final class SocketOptions {
    private static final Map<String, TcpOption> PASSED_DOWN = passedDown();

    /** Accepted because servers set them out of habit. They have no effect, so each reads as the value given here. */
    private static final Map<String, Object> FIXED = Map.ofEntries(
            Map.entry("TCP_NODELAY", true),
            Map.entry("TCP_CORK", false),
            Map.entry("TCP_DEFER_ACCEPT", 0),
            Map.entry("TCP_FASTOPEN", 0),
            Map.entry("TCP_FASTOPEN_CONNECT", false));

    private final TcpOptions tcp = new TcpOptions();
    private final boolean listens;
    private final Map<String, Object> own = new ConcurrentHashMap<>();

    /** @param defaults those of the options that the channel acts on itself */
    SocketOptions(boolean listens, Map<ChannelOption<?>, Object> defaults) {
        this.listens = listens;
        defaults.forEach((option, value) -> own.put(nameOf(option), value));
    }

    private static Map<String, TcpOption> passedDown() {
        Map<String, TcpOption> byName = new HashMap<>();
        for (TcpOption option : TcpOption.values()) {
            byName.put(option.name(), option);
        }
        // The JDK's spellings, which NioChannelOption keeps.
        byName.put("TCP_KEEPINTERVAL", TcpOption.TCP_KEEPINTVL);
        byName.put("TCP_KEEPCOUNT", TcpOption.TCP_KEEPCNT);
        return Map.copyOf(byName);
    }

    /** Netty's native transports put their class's name in front. */
    private static String nameOf(ChannelOption<?> option) {
        String name = option.name();
        return name.startsWith("io.netty.channel.") ? name.substring(name.indexOf('#') + 1) : name;
    }

    /** What the channel's TCP socket is to be given. */
    TcpOptions tcp() {
        return tcp;
    }

    /** Returns false if it is not one of these options. */
    boolean set(ChannelOption<?> option, Object value) {
        String name = nameOf(option);
        TcpOption passed = PASSED_DOWN.get(name);
        if (passed == null) {
            return FIXED.containsKey(name) || own.replace(name, value) != null;
        }
        try {
            tcp.set(passed, passed.isFlag() ? ((Boolean) value ? 1 : 0) : (Integer) value);
            return true;
        } catch (IOException failure) {
            throw new ChannelException("Could not set " + name + ".", failure);
        }
    }

    /** The value in force, or null if it is not one of these options. */
    @Nullable
    Object get(ChannelOption<?> option) {
        String name = nameOf(option);
        TcpOption passed = PASSED_DOWN.get(name);
        if (passed == null) {
            return FIXED.containsKey(name) ? FIXED.get(name) : own.get(name);
        }
        try {
            int value = valueOf(passed);
            return passed.isFlag() ? Boolean.valueOf(value != 0) : (Object) value;
        } catch (IOException failure) {
            throw new ChannelException("Could not read " + name + ".", failure);
        }
    }

    private int valueOf(TcpOption option) throws IOException {
        OptionalInt known = tcp.get(option);
        if (known.isPresent()) {
            return known.getAsInt();
        }
        return listens && option == TcpOption.SO_REUSEADDR ? 1 : Adapters.systemDefault(option);
    }
}
