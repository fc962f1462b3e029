package io.farwire;

import io.farwire.internal.config.AddressSyntax;
import java.util.Locale;
import java.util.Objects;

/**
 * Where to listen or connect.
 *
 * @param scheme how the ends meet, and which transports they may use
 * @param host a name, or an IPv4 or IPv6 address without brackets; IPv6 may end in {@code %zone}
 * @param port 0 lets a listener pick
 */
public record Address(Scheme scheme, String host, int port) {
    /** The forms of address. */
    public enum Scheme {
        /** {@code host:port}: meet over TCP, then move to the best transport that both ends have. */
        AUTO,
        /** {@code rdma://host:port}: meet over TCP, and insist on RDMA. */
        RDMA,
        /** {@code shm://host:port}: meet over TCP, and insist on shared memory. */
        SHM,
        /** {@code tcp://host:port}: stay on TCP. */
        TCP,
        /** {@code rdmacm://host:port}: no TCP at all, but the RDMA connection manager. */
        RDMACM
    }

    /**
     * Checks the parts, and puts the host, but not its zone, in lower case. It looks no name up.
     *
     * @throws IllegalArgumentException if the host or the port is not valid
     */
    public Address {
        Objects.requireNonNull(scheme, "scheme");
        host = AddressSyntax.checkedHost(host);
        AddressSyntax.checkPort(port);
    }

    /**
     * Reads {@code host:port} or {@code scheme://host:port}, with an IPv6 host in brackets, as in
     * {@code [fe80::1%eth0]:7000}. Case, stray spaces and a trailing slash do not matter.
     *
     * @throws IllegalArgumentException with what is wrong and how to write it
     */
    public static Address parse(String text) {
        return AddressSyntax.parse(text);
    }

    /** The form that {@link #parse} reads. */
    @Override
    public String toString() {
        String prefix = scheme == Scheme.AUTO ? "" : scheme.name().toLowerCase(Locale.ROOT) + "://";
        return prefix + (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
