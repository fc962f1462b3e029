package io.farwire.spi;

/** An option of a TCP socket, named as on Linux. A flag's value is 0 or 1. */
public enum TcpOption {
    /** Whether a port may be bound while its old connections linger. */
    SO_REUSEADDR(0, 1),
    /** Whether listeners may share a port. */
    SO_REUSEPORT(0, 1),
    /** The kernel's receive buffer, in bytes of payload. */
    SO_RCVBUF(0, Integer.MAX_VALUE),
    /** The kernel's send buffer, in bytes of payload. */
    SO_SNDBUF(0, Integer.MAX_VALUE),
    /** Whether the kernel probes a silent peer. */
    SO_KEEPALIVE(0, 1),
    /** The packets' type of service, or their traffic class on IPv6. */
    IP_TOS(0, 255),
    /** Whether an address may be bound before the machine has it. */
    IP_FREEBIND(0, 1),
    /** The seconds of silence before the first probe. */
    TCP_KEEPIDLE(1, Short.MAX_VALUE),
    /** The seconds between probes. */
    TCP_KEEPINTVL(1, Short.MAX_VALUE),
    /** The unanswered probes that end a connection. */
    TCP_KEEPCNT(1, Byte.MAX_VALUE),
    /** Whether acknowledgements leave at once. The kernel changes it again as traffic flows. */
    TCP_QUICKACK(0, 1),
    /** The milliseconds for which data may stay unacknowledged, or 0 for the system's limit. */
    TCP_USER_TIMEOUT(0, Integer.MAX_VALUE);

    private final int least;
    private final int most;

    TcpOption(int least, int most) {
        this.least = least;
        this.most = most;
    }

    /** Whether it is only on or off. */
    public boolean isFlag() {
        return most == 1;
    }

    /** The kernel would refuse a bad value only once there is a socket, which is too late to tell the caller. */
    void check(int value) {
        if (value < least || value > most) {
            throw new IllegalArgumentException("%s must be from %d to %d, not %d.".formatted(this, least, most, value));
        }
    }
}
