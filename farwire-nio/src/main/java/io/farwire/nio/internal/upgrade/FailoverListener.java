package io.farwire.nio.internal.upgrade;

import io.farwire.Acceptor;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Transport;
import io.farwire.nio.internal.selector.ProgressThread;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.nio.internal.selector.SharedLoop;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.HostedNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Consumer;

/**
 * The TCP port at which a server's RDMA connections go on when their card fails. It lets in nobody new: a caller has to name a
 * side connection, and prove that it is its client.
 */
final class FailoverListener {
    private final ProgressThread progressThread;
    private final HostedNode.Binding binding;

    FailoverListener(ProgressThread progressThread, InetAddress host) throws FarwireException {
        this.progressThread = progressThread;
        binding = progressThread.node.bind(HostedNode.BootstrapTransport.TCP, new InetSocketAddress(host, 0));
    }

    int port() {
        return binding.address().getPort();
    }

    /** For the progress thread. */
    void open(Consumer<FarwireException> onBroken) {
        binding.open(progressThread.loop, this::admit, onBroken);
    }

    private void admit(HostedNode.PendingConnection caller) {
        boolean admitted = false;
        try {
            SharedLoop loop = progressThread.newLoop(new Registrations());
            admitted = loop.events.submit(() -> {
                // A socket that is handed to its connection ends this handshake as a failure does.
                HostedLoop.Attempt attempt = loop.hosted.admit(
                        caller,
                        new HostedLoop.Options(Transport.TCP, null),
                        FailoverListener::refuse,
                        _ -> loop.retire());
                loop.onRevoke(attempt::cancel);
            });
        } catch (IOException _) {
            // There are no descriptors for it, and it dials again.
        } finally {
            if (!admitted) {
                caller.discard();
            }
        }
    }

    private static Handler refuse(Acceptor.Applicant applicant) throws FarwireException {
        throw applicant.refuse("This port serves only connections that are open already.");
    }

    void close() {
        binding.close();
    }
}
