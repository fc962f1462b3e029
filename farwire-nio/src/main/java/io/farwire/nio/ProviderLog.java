package io.farwire.nio;

import io.farwire.Connection;
import io.farwire.Metric;
import io.farwire.Stats;
import io.farwire.Transport;
import io.farwire.internal.runtime.config.parse.UserText;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.function.Supplier;

/**
 * The provider's lines on standard error. They bypass the program's logging, which may itself use sockets, and which
 * an operator should not have to configure. Writing one never throws.
 */
enum ProviderLog {
    WARN,
    INFO,
    DEBUG;

    static ProviderLog named(String level) {
        return switch (level.strip().toLowerCase(Locale.ROOT)) {
            case "", "warn" -> WARN;
            case "info" -> INFO;
            case "debug" -> DEBUG;
            default -> {
                warn("FARWIRE_LOG must be warn, info or debug, not \"" + level + "\".");
                yield INFO;
            }
        };
    }

    static void warn(String text) {
        print(() -> text);
    }

    /** For a failure that the provider goes on after. */
    static void failed(String what, Throwable failure) {
        print(() -> what + " failed: " + failure);
    }

    private static void print(Supplier<String> text) {
        try {
            System.err.println("farwire: " + UserText.printable(text.get()));
        } catch (Throwable _) {
            // Standard error can be the program's own code, and there is nowhere else to report it.
        }
    }

    void opened(ChannelBackend conduit) {
        if (this != WARN) {
            print(() -> ends(conduit) + " transport=" + name(conduit.transport())
                    + (conduit instanceof TcpBackend plain ? " (" + plain.reason + ")" : ""));
        }
    }

    void downgraded(ChannelBackend conduit, Connection connection) {
        if (this != WARN) {
            print(() -> ends(conduit) + " went from " + name(connection.transport())
                    + " back to TCP. One end is short of descriptors, or sent urgent data.");
        }
    }

    void closed(ChannelBackend conduit, Connection connection) {
        if (this == DEBUG) {
            print(() -> {
                Stats stats = connection.stats();
                return ends(conduit) + " closed, over " + name(connection.transport()) + ": sent="
                        + stats.get(Metric.BYTES_SUBMITTED) + " received=" + stats.get(Metric.BYTES_RECEIVED);
            });
        }
    }

    void endpointShut(InetSocketAddress address, String why) {
        if (this != WARN) {
            print(() -> text(address) + " lacks a side door, so some clients will stay on TCP. " + why);
        }
    }

    private static String name(Transport transport) {
        return transport.name().toLowerCase(Locale.ROOT);
    }

    private static String ends(ChannelBackend conduit) {
        AddressPair ends = AddressPair.of(conduit.tcp());
        return text(ends.local()) + " -> " + text(ends.remote());
    }

    private static String text(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return (address.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + address.getPort();
    }
}
