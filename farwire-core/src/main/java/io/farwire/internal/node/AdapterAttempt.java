package io.farwire.internal.node;

import io.farwire.FarwireException;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.spi.HostedLoop;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A handshake as an adapter sees it, with the link on which its ends met. */
final class AdapterAttempt implements HostedLoop.Attempt {
    /** For one that failed before it began, when there may be no heap for another. */
    static final AdapterAttempt FAILED = new AdapterAttempt();

    private volatile @Nullable HandshakeDriver driver;
    private @Nullable BootstrapLink bootstrap;

    void drivenBy(HandshakeDriver handshake) {
        driver = handshake;
    }

    /** Returns the link. */
    BootstrapLink metOn(BootstrapLink link) {
        bootstrap = link;
        return link;
    }

    /** The same peer, whose link this attempt learns of when it is admitted. */
    Bootstrap.IncomingConnection track(Bootstrap.IncomingConnection incoming) {
        return new Bootstrap.IncomingConnection() {
            @Override
            public BootstrapLink admit(LinkContext context, Link.Receiver receiver) throws FarwireException {
                return metOn(incoming.admit(context, receiver));
            }

            @Override
            public @Nullable InetSocketAddress peer() {
                return incoming.peer();
            }

            @Override
            public void discard() {
                incoming.discard();
            }
        };
    }

    @Override
    public void cancel() {
        HandshakeDriver handshake = driver;
        if (handshake != null) {
            handshake.cancel();
        }
    }

    @Override
    public void expectBootstrapClose() {
        BootstrapLink link = Objects.requireNonNull(bootstrap);
        link.deliverTo(new CloseAtEnd(link));
    }

    @Override
    public void closeBootstrap() {
        Objects.requireNonNull(bootstrap).close();
    }

    private record CloseAtEnd(Link link) implements Link.Receiver {
        /** A peer's last word also comes through the shared memory. */
        @Override
        public void onFrame(int tag, MemorySegment memory, long offset, int length) {}

        @Override
        public void onSpace() {}

        @Override
        public void onBroken(FarwireException cause) {
            link.close();
        }
    }
}
