package io.farwire.nio.internal.backend;

import io.farwire.Connection;
import io.farwire.Metric;
import io.farwire.Stats;
import io.farwire.Transport;
import io.farwire.nio.internal.runtime.AddressPair;
import io.farwire.nio.internal.runtime.ProviderLog;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.Locale;
import java.util.function.BiConsumer;

/**
 * Says which transport each connection takes, and why: in the log, and to {@code farwire status}.
 *
 * @param onPlainSocket told of each socket that is on the kernel's TCP, and the reason
 */
public record ConnectionLog(ProviderLog log, BiConsumer<SocketChannel, String> onPlainSocket) {
    private static final String DOWNGRADED = "One end is short of descriptors, or sent urgent data.";

    public void opened(ChannelBackend backend) {
        if (backend instanceof TcpBackend plain) {
            onPlainSocket.accept(plain.tcp(), plain.reason);
        } else if (backend instanceof UpgradedBackend upgraded) {
            upgraded.nameConnection();
        }
        log.info(() -> ends(backend) + " transport=" + name(backend.transport())
                + (backend instanceof TcpBackend plain ? " (" + plain.reason + ")" : ""));
    }

    void downgraded(ChannelBackend backend, Connection connection) {
        onPlainSocket.accept(backend.tcp(), DOWNGRADED);
        log.info(() -> ends(backend) + " went from " + name(connection.transport()) + " back to TCP. " + DOWNGRADED);
    }

    void closed(ChannelBackend backend, Connection connection) {
        log.debug(() -> {
            Stats stats = connection.stats();
            return ends(backend) + " closed, over " + name(connection.transport()) + ": sent="
                    + stats.get(Metric.BYTES_SUBMITTED) + " received=" + stats.get(Metric.BYTES_RECEIVED);
        });
    }

    public void listenerClosed(InetSocketAddress address, String why) {
        log.info(() -> text(address) + " lacks an upgrade listener, so some clients will stay on TCP. " + why);
    }

    private static String name(Transport transport) {
        return transport.name().toLowerCase(Locale.ROOT);
    }

    private static String ends(ChannelBackend backend) {
        AddressPair ends = AddressPair.of(backend.tcp());
        return text(ends.local()) + " -> " + text(ends.remote());
    }

    private static String text(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return (address.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + address.getPort();
    }
}
