package io.farwire.nio;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A connect that is under way. */
sealed interface PendingConnect permits PendingTcpConnect, ClientUpgrade {
    /** Starts one, and tells the watchers what to wait on. */
    static PendingConnect start(
            ProviderContext exchange,
            SocketChannel tcp,
            InetSocketAddress to,
            Registrations watchers,
            long timeoutNanos)
            throws IOException {
        String reason = exchange.options.isPeer(to.getAddress())
                ? exchange.absences.reason(to)
                : "The address is not in FARWIRE_PEERS.";
        if (reason == null) {
            try {
                return ClientUpgrade.start(exchange, tcp, to, watchers, timeoutNanos);
            } catch (IOException | RuntimeException | LinkageError | OutOfMemoryError failure) {
                // If it is the address that is at fault, TCP will say so in the JDK's own words.
                reason = String.valueOf(failure.getMessage());
            }
        }
        tcp.connect(to);
        watchers.watch(KernelSocket.of(tcp));
        return new PendingTcpConnect(new TcpBackend(tcp, reason, null));
    }

    /** The connection, or null if it is not made yet. */
    @Nullable
    ChannelBackend finish() throws IOException;

    /** No poller may have a descriptor of its own any more. The caller closes the TCP socket afterwards. */
    void cancel() throws IOException;
}
