package io.farwire.internal.runtime.os;

import io.farwire.spi.TcpOption;
import io.farwire.spi.TcpOptions;
import io.farwire.verbs.libc.SocketAddresses;
import org.jspecify.annotations.Nullable;

/** Sets and reads the options of one TCP descriptor. One thread at a time may use an instance. */
public final class SocketOptionCalls implements TcpOptions.Target {
    private static final int SO_SNDBUF = 7;
    private static final int SO_RCVBUF = 8;
    private static final int SO_KEEPALIVE = 9;
    private static final int SO_REUSEPORT = 15;
    private static final int SO_DOMAIN = 39;
    private static final int IPPROTO_IP = 0;
    private static final int IP_TOS = 1;
    private static final int IP_FREEBIND = 15;
    private static final int IPV6_TCLASS = 67;
    private static final int TCP_KEEPIDLE = 4;
    private static final int TCP_KEEPINTVL = 5;
    private static final int TCP_KEEPCNT = 6;
    private static final int TCP_QUICKACK = 12;
    private static final int TCP_USER_TIMEOUT = 18;

    private final int socket;

    /** Made on first use, since it holds native memory and most sockets never need it. */
    private @Nullable Sockets calls;

    public SocketOptionCalls(int socket) {
        this.socket = socket;
    }

    @Override
    public void set(TcpOption option, int value) throws OsException {
        calls().setOption(socket, level(option), number(option), value);
        // An IPv6 socket may speak either version, and each has an option of its own.
        if (option == TcpOption.IP_TOS
                && calls().getOption(socket, Sockets.SOL_SOCKET, SO_DOMAIN) == SocketAddresses.AF_INET6) {
            calls().setOption(socket, Sockets.IPPROTO_IPV6, IPV6_TCLASS, value);
        }
    }

    @Override
    public int get(TcpOption option) throws OsException {
        int value = calls().getOption(socket, level(option), number(option));
        // Linux doubles a buffer's size to allow for its own overhead.
        return option == TcpOption.SO_RCVBUF || option == TcpOption.SO_SNDBUF ? value / 2 : value;
    }

    private Sockets calls() {
        if (calls == null) {
            calls = new Sockets();
        }
        return calls;
    }

    private static int level(TcpOption option) {
        return switch (option) {
            case SO_REUSEADDR, SO_REUSEPORT, SO_RCVBUF, SO_SNDBUF, SO_KEEPALIVE -> Sockets.SOL_SOCKET;
            case IP_TOS, IP_FREEBIND -> IPPROTO_IP;
            case TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT, TCP_QUICKACK, TCP_USER_TIMEOUT -> Sockets.IPPROTO_TCP;
        };
    }

    private static int number(TcpOption option) {
        return switch (option) {
            case SO_REUSEADDR -> Sockets.SO_REUSEADDR;
            case SO_REUSEPORT -> SO_REUSEPORT;
            case SO_RCVBUF -> SO_RCVBUF;
            case SO_SNDBUF -> SO_SNDBUF;
            case SO_KEEPALIVE -> SO_KEEPALIVE;
            case IP_TOS -> IP_TOS;
            case IP_FREEBIND -> IP_FREEBIND;
            case TCP_KEEPIDLE -> TCP_KEEPIDLE;
            case TCP_KEEPINTVL -> TCP_KEEPINTVL;
            case TCP_KEEPCNT -> TCP_KEEPCNT;
            case TCP_QUICKACK -> TCP_QUICKACK;
            case TCP_USER_TIMEOUT -> TCP_USER_TIMEOUT;
        };
    }
}
