package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.internal.card.Card;
import io.farwire.internal.card.CmEvent;
import io.farwire.internal.card.CmId;
import io.farwire.internal.config.Keys;
import io.farwire.internal.link.Cursor;
import io.farwire.internal.link.DirectAccess;
import io.farwire.internal.link.FirstLink;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.loop.Timer;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A link that the connection manager brings up. Once it is up, this only passes calls on to an {@link RdmaLink}. */
abstract sealed class CmLink implements FirstLink permits CmClient, CmServer {
    final Plant plant;
    final LinkContext context;
    final Errands errands;

    private final Timer deadline;
    private Receiver receiver;
    private @Nullable Line line;
    private @Nullable RdmaLink link;
    private @Nullable InetSocketAddress localAddress;
    private @Nullable InetSocketAddress remoteAddress;
    private volatile @Nullable RdmaLink established;
    private boolean ended;
    private boolean closed;

    CmLink(Plant plant, LinkContext context, Receiver receiver) {
        this.plant = plant;
        this.context = context;
        this.receiver = receiver;
        errands = new Errands(plant, context.loop(), this::giveUp);
        deadline = new Timer(context.loop(), () -> giveUp(timedOut()));
        deadline.start(plant.config.get(Keys.CONNECT_TIMEOUT));
    }

    /** Takes an event that comes before the link is up. */
    abstract void onSetUpEvent(CmEvent event) throws FarwireException;

    abstract FarwireException timedOut();

    /** Setting up has ended without a link. The cause is null if this end closed. */
    void onGivingUp(@Nullable FarwireException cause) {}

    /** Something has come from the peer or the kernel, perhaps after this end closed. */
    void onAnswer() {}

    /** Takes over the line. */
    final void attend(Line taken) {
        line = taken;
        taken.attend(context.loop(), (event, _) -> onEvent(event));
    }

    /** Once there is a queue pair, a worker can only be waiting for the peer. */
    final boolean isPreparing() {
        return link == null && errands.isBusy();
    }

    final Line line() {
        return Objects.requireNonNull(line);
    }

    final RdmaLink link() {
        return Objects.requireNonNull(link);
    }

    private void onEvent(CmEvent event) {
        if (event.kind() != CmEvent.Kind.OTHER) {
            onAnswer();
        }
        if (event.kind() == CmEvent.Kind.DEVICE_REMOVED) {
            if (link != null) {
                link.rig.card.lose();
            }
            giveUp(Failures.deviceGone(link == null ? "of this address" : link.rig.card.card.name()));
        } else if (established == null && !ended) {
            try {
                onSetUpEvent(event);
            } catch (FarwireException | RuntimeException | Error failure) {
                giveUp(Failures.of(failure));
            }
        } else if (established != null
                && event.kind() != CmEvent.Kind.ESTABLISHED
                && event.kind() != CmEvent.Kind.OTHER) {
            link().fail(Failures.peerLeft());
        }
    }

    /** Makes the queue pair on the line's card, with its receives posted, and then runs {@code then}. */
    final void build(Consumer<RdmaLink> then) {
        Line held = line();
        Card card = held.ask(CmId::card);
        int port = held.ask(CmId::port);
        errands.run(
                () -> Rig.provision(plant, context, card, port),
                rig -> {
                    link = RdmaLink.open(rig, held::newQueuePair, new Unheard(this::giveUp));
                    then.accept(link);
                },
                Rig::release);
    }

    /** This end's greeting, with no more credits than its card let it post. */
    final byte[] greeting() {
        return context.hello().withCredits(link().rig.sizes.credits()).encodeFrame();
    }

    /** Opens the link, and delivers the peer's private data as its first frame. */
    final void establish(byte[] privateData, boolean isServer) throws FarwireException {
        if (ended || established != null) {
            return;
        }
        Hello peer = Hello.decodeFrame(privateData);
        localAddress = line().ask(CmId::localAddress);
        remoteAddress = line().ask(CmId::remoteAddress);
        deadline.cancel();
        RdmaLink up = link();
        established = up;
        up.start(peer.bufferBytes(), peer.credits(), isServer && up.rig.isIwarp);
        up.deliverTo(receiver);
        receiver.onFrame(Hello.TAG, MemorySegment.ofArray(privateData), Wire.HEADER_BYTES, Hello.BODY_BYTES);
        up.deliverEarly();
    }

    /** Ends the link, whether or not it is up yet. */
    final void breakOff(FarwireException cause) {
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
        errands.cancel();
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
    public final Cursor cursor() {
        return link().cursor();
    }

    @Override
    public final void flush() {
        if (link != null) {
            link.flush();
        }
    }

    @Override
    public final void salvage() {
        if (link != null) {
            link.salvage();
        }
    }

    @Override
    public final @Nullable DirectAccess directAccess() {
        return link == null ? null : link.directAccess();
    }

    @Override
    public final Map<String, Long> portCounters() {
        RdmaLink up = established;
        return up == null ? Map.of() : up.portCounters();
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
        if (line != null) {
            line.release();
        }
    }

    /** Gives up the id and its queue pair, before anything was sent on them, to start again with new ones. */
    final void dropLine() {
        link().close();
        line().release();
        link = null;
        line = null;
    }
}
