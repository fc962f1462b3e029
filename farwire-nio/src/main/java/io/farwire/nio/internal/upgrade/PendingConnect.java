package io.farwire.nio.internal.upgrade;

import io.farwire.nio.internal.backend.ChannelBackend;
import io.farwire.nio.internal.backend.TcpBackend;
import io.farwire.nio.internal.selector.KernelSocket;
import io.farwire.nio.internal.selector.Registrations;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A connect that is under way. */
public sealed interface PendingConnect permits PendingTcpConnect, ClientUpgrade {
    /** Starts one, and tells the registrations what to wait on. */
    static PendingConnect start(
            ProviderContext context,
            SocketChannel tcp,
            InetSocketAddress to,
            Registrations registrations,
            long timeoutNanos)
            throws IOException {
        String reason = context.options.isPeer(to.getAddress())
                ? context.negativeCache.reason(to)
                : "The address is not in FARWIRE_PEERS.";
        if (reason == null) {
            try {
                return ClientUpgrade.start(context, tcp, to, registrations, timeoutNanos);
            } catch (IOException | RuntimeException | LinkageError | OutOfMemoryError failure) {
                // If it is the address that is at fault, TCP will say so in the JDK's own words.
                reason = String.valueOf(failure.getMessage());
            }
        }
        tcp.connect(to);
        registrations.watch(KernelSocket.of(tcp));
        return new PendingTcpConnect(new TcpBackend(tcp, reason, null));
    }

    /** The connection, or null if it is not made yet. */
    @Nullable
    ChannelBackend finish() throws IOException;

    /** No poller may have a descriptor of its own any more. The caller closes the TCP socket afterwards. */
    void cancel() throws IOException;
}
