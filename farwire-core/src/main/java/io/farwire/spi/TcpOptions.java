package io.farwire.spi;

import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * The options of one listener's or one connection's TCP socket. While there is a socket they are set on it and read from
 * it. They are also remembered, because a connection gets its socket late and may replace it. Any thread may use it.
 */
public final class TcpOptions {
    /** The default backlog. The kernel lowers it to net.core.somaxconn. */
    public static final int LARGE_BACKLOG = 65_535;

    /** An open socket. It is called by one thread at a time. */
    public interface Target {
        /** Changes an option. */
        void set(TcpOption option, int value) throws IOException;

        /** The value that is in force. */
        int get(TcpOption option) throws IOException;
    }

    private final Map<TcpOption, Integer> wanted = new EnumMap<>(TcpOption.class);
    private @Nullable Target socket;
    private volatile int backlog = LARGE_BACKLOG;

    /** With nothing set. */
    public TcpOptions() {}

    /**
     * Sets an option, on the present socket and on any later one.
     *
     * @throws IllegalArgumentException if the value is out of the option's range
     */
    public synchronized void set(TcpOption option, int value) throws IOException {
        option.check(value);
        if (socket != null) {
            socket.set(option, value);
        }
        wanted.put(option, value);
    }

    /** The socket's value. Without a socket, the one that was set, if any. */
    public synchronized OptionalInt get(TcpOption option) throws IOException {
        if (socket != null) {
            return OptionalInt.of(socket.get(option));
        }
        Integer value = wanted.get(option);
        return value == null ? OptionalInt.empty() : OptionalInt.of(value);
    }

    /** Sets how many connections the kernel queues for a listener that is bound later. */
    public void setBacklog(int connections) {
        backlog = Math.max(1, connections);
    }

    /** How many connections the kernel is to queue for a listener. */
    public int backlog() {
        return backlog;
    }

    /**
     * Applies the options to a socket, which takes the place of any earlier one. Farwire calls this.
     *
     * @return what to run before the socket is closed, so that no option reaches the descriptor's next owner
     */
    public synchronized Runnable attach(Target opened) throws IOException {
        Runnable detach = () -> detach(opened);
        for (Map.Entry<TcpOption, Integer> option : wanted.entrySet()) {
            opened.set(option.getKey(), option.getValue());
        }
        socket = opened;
        return detach;
    }

    private synchronized void detach(Target closing) {
        if (closing.equals(socket)) {
            socket = null;
        }
    }
}
