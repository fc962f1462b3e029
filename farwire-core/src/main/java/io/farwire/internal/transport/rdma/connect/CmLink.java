package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.SendHistory;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.link.RdmaLink;
import io.farwire.internal.transport.rdma.link.RdmaLinkFactory;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A link that the connection manager brings up. Once it is up, this only passes calls on to an {@link RdmaLink}. */
abstract sealed class CmLink implements BootstrapLink permits CmClient, CmServer {
    private final RdmaLinkFactory links;
    final LinkContext context;
    final DeviceCalls deviceCalls;

    private final Timer deadline;
    private Receiver receiver;
    private @Nullable CmIdHandle cmId;
    private @Nullable RdmaLink link;
    private @Nullable InetSocketAddress localAddress;
    private @Nullable InetSocketAddress remoteAddress;
    private volatile @Nullable RdmaLink established;
    private boolean ended;
    private boolean closed;

    CmLink(RdmaLinkFactory links, Duration connectTimeout, LinkContext context, Receiver receiver) {
        this.links = links;
        this.context = context;
        this.receiver = receiver;
        deviceCalls = links.newCalls(context.loop(), this::giveUp);
        deadline = new Timer(context.loop(), () -> giveUp(timedOut()));
        deadline.start(connectTimeout);
    }

    /** Takes an event that comes before the link is up. */
    abstract void onSetUpEvent(CmEvent event) throws FarwireException;

    abstract FarwireException timedOut();

    /** Setting up has ended without a link. The cause is null if this end closed. */
    void onGivingUp(@Nullable FarwireException cause) {}

    /** Something has come from the peer or the kernel, perhaps after this end closed. */
    void onAnswer() {}

    /** Takes over the id. */
    final void adopt(CmIdHandle taken) {
        cmId = taken;
        taken.deliverTo(context.loop(), (event, _) -> onEvent(event));
    }

    /** Once there is a queue pair, a worker can only be waiting for the peer. */
    final boolean isPreparing() {
        return link == null && deviceCalls.isBusy();
    }

    final CmIdHandle cmId() {
        return Objects.requireNonNull(cmId);
    }

    final RdmaLink link() {
        return Objects.requireNonNull(link);
    }

    private void onEvent(CmEvent event) {
        // A queue pair stays on its card for as long as that works.
        if (event.kind() == CmEvent.Kind.OTHER || event.kind() == CmEvent.Kind.ADDRESS_MOVED) {
            return;
        }
        onAnswer();
        if (event.kind() == CmEvent.Kind.DEVICE_REMOVED) {
            giveUp(RdmaFailures.deviceGone(
                    link == null ? "of this address" : link.resources().loseDevice()));
        } else if (established == null && !ended) {
            try {
                onSetUpEvent(event);
            } catch (FarwireException | RuntimeException | Error failure) {
                giveUp(RdmaFailures.of(failure));
            }
        } else if (established != null && event.kind() != CmEvent.Kind.ESTABLISHED) {
            link().fail(RdmaFailures.peerLeft());
        }
    }

    /** Makes the queue pair on the id's device, with its receives posted, and then runs {@code then}. */
    final void build(Consumer<RdmaLink> then) {
        CmIdHandle held = cmId();

        links.create(
                deviceCalls,
                context,
                held.id()::card,
                held.id().port(),
                held::newQueuePair,
                new UnopenedReceiver(this::giveUp),
                made -> {
                    link = made;
                    then.accept(made);
                });
    }

    /** This end's greeting, with no more credits than its card let it post. */
    final byte[] privateData() {
        return context.hello()
                .withCredits(link().resources().config().credits())
                .encodeFrame();
    }

    /** Opens the link, and delivers the peer's private data as its first frame. */
    final void establish(byte[] privateData, boolean isServer) throws FarwireException {
        if (ended || established != null) {
            return;
        }
        Hello peer = Hello.decodeFrame(privateData);
        localAddress = cmId().id().localAddress();
        remoteAddress = cmId().id().remoteAddress();
        MemorySegment hello = MemorySegment.ofArray(privateData);
        RdmaLink up = link();
        up.start(
                peer.bufferBytes(),
                peer.credits(),
                isServer && up.resources().config().isIwarp());
        if (!up.resources().config().isIwarp()) {
            // A worker that reads a late rejection flushes the queue pair before it passes the event on.
            up.consultBeforeGuessing(then -> deviceCalls.runHolding(new RefCountedScope(), cmId()::awaitEvents, then));
        }
        // Nothing may fail from here on, since it is too late to give up.
        deadline.cancel();
        established = up;
        up.deliverTo(receiver);
        receiver.onFrame(Hello.TAG, hello, Wire.HEADER_BYTES, Hello.BODY_BYTES);
        up.deliverEarly();
    }

    /** Ends the link, whether or not it is up yet. */
    final void failLink(FarwireException cause) {
        if (established == null) {
            giveUp(cause);
        } else {
            link().fail(cause);
        }
    }

    final void giveUp(FarwireException cause) {
        if (established == null && stopSettingUp(cause)) {
            receiver.onBroken(cause);
        }
    }

    private boolean stopSettingUp(@Nullable FarwireException cause) {
        if (ended) {
            return false;
        }
        ended = true;
        deadline.cancel();
        deviceCalls.cancel();
        if (established == null) {
            onGivingUp(cause);
        }
        return true;
    }

    @Override
    public final InetSocketAddress localAddress() {
        return Objects.requireNonNull(localAddress);
    }

    @Override
    public final InetSocketAddress remoteAddress() {
        return Objects.requireNonNull(remoteAddress);
    }

    @Override
    public final Transport transport() {
        return Transport.RDMA;
    }

    @Override
    public final void deliverTo(Receiver receiver) {
        this.receiver = receiver;
        if (established != null) {
            link().deliverTo(receiver);
        }
    }

    @Override
    public final int maxFrameBytes() {
        return link == null ? MIN_FRAME_BYTES : link.maxFrameBytes();
    }

    @Override
    public final long claim(int length) {
        return link().claim(length);
    }

    @Override
    public final int maxImmediateBytes() {
        return link().maxImmediateBytes();
    }

    @Override
    public final long claimImmediate(int length) {
        return link().claimImmediate(length);
    }

    @Override
    public final MemorySegment claimed() {
        return link().claimed();
    }

    @Override
    public final void commit(int tag, int length) {
        link().commit(tag, length);
    }

    @Override
    public final FrameCursor cursor() {
        return link().cursor();
    }

    @Override
    public final void flush() {
        if (link != null) {
            link.flush();
        }
    }

    @Override
    public final void drainReceived() {
        if (link != null) {
            link.drainReceived();
        }
    }

    @Override
    public final @Nullable RemoteAccess directAccess() {
        return link == null ? null : link.directAccess();
    }

    @Override
    public final Map<String, Long> portCounters() {
        RdmaLink up = established;
        return up == null ? Map.of() : up.portCounters();
    }

    @Override
    public final String device() {
        RdmaLink up = established;
        return up == null ? "" : up.device();
    }

    @Override
    public final @Nullable SendHistory history() {
        return link().history();
    }

    @Override
    public final long progress() {
        return link().progress();
    }

    @Override
    public final boolean wasClosedByPeer() {
        return link != null && link.wasClosedByPeer();
    }

    @Override
    public final void probe() {
        link().probe();
    }

    @Override
    public final void onProved() {
        link().onProved();
    }

    @Override
    public final void abort() {
        if (link != null && !closed) {
            link.abort();
        }
        close();
    }

    @Override
    public final void close() {
        if (closed) {
            return;
        }
        closed = true;
        stopSettingUp(null);
        if (link != null) {
            link.close();
        }
        if (cmId != null) {
            cmId.release();
        }
    }

    @Override
    public final void whenReleased(Runnable then) {
        if (link == null) {
            then.run();
        } else {
            link.whenReleased(then);
        }
    }

    /**
     * What a worker needs for a command to the id: the id, the queue pair if there is one, and no event in between. Nothing may be allocated
     * between this call and handing its result over.
     */
    final RefCountedScope holdForCommand() {
        RefCountedScope call = link == null
                ? new RefCountedScope()
                : RefCountedScope.owning(link.resources().retain());
        try {
            cmId().pauseFor(call);
            return call;
        } catch (OutOfMemoryError full) {
            call.release();
            throw full;
        }
    }

    /** Gives up the id and its queue pair, before anything was sent on them, to start again with new ones. */
    final void dropId() {
        link().close();
        cmId().release();
        link = null;
        cmId = null;
    }
}
