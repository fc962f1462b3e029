package io.farwire;

import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where to listen or connect. Immutable.  */
public final class Address {
    /** The forms of address. More may be added. */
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

    private final Scheme scheme;
    private final String host;
    private final int port;

    /**
     * Checks the parts, and puts the host, but not its zone, in lower case. It looks no name up.
     *
     * @throws IllegalArgumentException if the host or the port is not valid
     */
    public Address(Scheme scheme, String host, int port) {
        this.scheme = Objects.requireNonNull(scheme, "scheme");
        this.host = AddressSyntax.checkedHost(host);
        AddressSyntax.checkPort(port);
        this.port = port;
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

    /** How the ends meet, and which transports they may use. */
    public Scheme scheme() {
        return scheme;
    }

    /** A name, or an IPv4 or IPv6 address without brackets. IPv6 may end in {@code %zone}. */
    public String host() {
        return host;
    }

    /** The port, where 0 lets a listener pick. */
    public int port() {
        return port;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Address that && scheme == that.scheme && host.equals(that.host) && port == that.port;
    }

    @Override
    public int hashCode() {
        return Objects.hash(scheme, host, port);
    }

    /** The form that {@link #parse} reads. */
    @Override
    public String toString() {
        String prefix = scheme == Scheme.AUTO ? "" : scheme.name().toLowerCase(Locale.ROOT) + "://";
        return prefix + (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
