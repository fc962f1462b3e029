package io.farwire.nio;

import io.farwire.Connection;
import io.farwire.Metric;
import io.farwire.Stats;
import io.farwire.internal.config.Text;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.Locale;

/**
 * The provider's lines on standard error. They bypass the program's logging, which may itself use sockets, and which
 * an operator should not have to configure.
 */
enum Log {
    WARN,
    INFO,
    DEBUG;

    static Log named(String level) {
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
        System.err.println("farwire: " + Text.printable(text));
    }

    void opened(Conduit conduit) {
        if (this != WARN) {
            String why = conduit instanceof PlainConduit plain ? " (" + plain.reason + ")" : "";
            warn(ends(conduit) + " transport=" + name(conduit) + why);
        }
    }

    void closed(Conduit conduit, Connection connection) {
        if (this == DEBUG) {
            Stats stats = connection.stats();
            warn(ends(conduit) + " closed, over " + name(conduit) + ": sent=" + stats.get(Metric.BYTES_SUBMITTED)
                    + " received=" + stats.get(Metric.BYTES_RECEIVED));
        }
    }

    void doorShut(InetSocketAddress address, String why) {
        if (this != WARN) {
            warn(text(address) + " lacks a side door, so some clients will stay on TCP. " + why);
        }
    }

    private static String name(Conduit conduit) {
        return conduit.transport().name().toLowerCase(Locale.ROOT);
    }

    private static String ends(Conduit conduit) {
        Ends ends = Ends.of(conduit.tcp());
        return text(ends.local()) + " -> " + text(ends.remote());
    }

    private static String text(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return (address.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + address.getPort();
    }
}
