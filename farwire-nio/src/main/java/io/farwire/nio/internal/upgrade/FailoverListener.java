package io.farwire.nio.internal.upgrade;

import io.farwire.Acceptor;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Transport;
import io.farwire.nio.internal.selector.LoopMember;
import io.farwire.nio.internal.selector.ProgressThread;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.HostedNode;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The TCP port at which a server's RDMA connections go on when their card fails. It lets in nobody new: a caller has to name a
 * side connection, and prove that it is its client.
 */
final class FailoverListener {
    /** A caller needs one round trip, so past this the oldest is most likely a stranger. */
    private static final int MOST_CALLERS = 64;

    private final ProgressThread progressThread;
    private final HostedNode.Binding binding;

    /** Oldest first. Only the holder of the loop uses it. */
    private final Deque<HostedLoop.Attempt> callers = new ArrayDeque<>();

    /** For all of their handshakes, from the first on. */
    private @Nullable LoopMember loop;

    FailoverListener(ProgressThread progressThread, InetSocketAddress address) throws FarwireException {
        this.progressThread = progressThread;
        binding = progressThread.node.bind(HostedNode.BootstrapTransport.TCP, address);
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
            LoopMember shared = loop != null ? loop : progressThread.joinLoop(new Registrations());
            loop = shared;
            admitted = shared.events.submit(() -> shakeHands(shared.hosted, caller));
        } catch (IOException _) {
            // There are no descriptors for it, and it dials again.
        } finally {
            if (!admitted) {
                caller.discard();
            }
        }
    }

    private void shakeHands(HostedLoop hosted, HostedNode.PendingConnection caller) {
        if (callers.size() == MOST_CALLERS) {
            callers.remove().cancel();
        }
        callers.add(
                hosted.admit(caller, new HostedLoop.Options(Transport.TCP, null), FailoverListener::refuse, _ -> {}));
    }

    private static Handler refuse(Acceptor.Applicant applicant) throws FarwireException {
        throw applicant.refuse("This port serves only connections that are open already.");
    }

    void close() {
        binding.close();
        LoopMember shared = loop;
        if (shared != null) {
            var _ = shared.events.submit(() -> {
                callers.forEach(HostedLoop.Attempt::cancel);
                shared.close();
            });
        }
    }
}
