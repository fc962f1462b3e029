package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.CmEvent;
import io.farwire.internal.card.CmId;
import io.farwire.internal.config.Keys;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.wire.Hello;
import org.jspecify.annotations.Nullable;

/** The listening end of one connection: makes the queue pair and accepts, or rejects with the reason. */
final class CmServer extends CmLink {
    private final CmEvent request;
    private boolean accepted;

    private CmServer(Plant plant, LinkContext context, CmEvent request, Receiver receiver) {
        super(plant, context, receiver);
        this.request = request;
    }

    /** Takes over the line, even if it throws. */
    static CmServer admit(Plant plant, LinkContext context, Line line, CmEvent request, Receiver receiver)
            throws FarwireException {
        try {
            Hello.decodeFrame(request.privateData());
        } catch (FarwireException incompatible) {
            Rejection.INCOMPATIBLE.send(line, context.hello());
            line.release();
            throw incompatible;
        }
        CmServer server = new CmServer(plant, context, request, receiver);
        try {
            server.attend(line);
            server.build(server::accept);
            return server;
        } catch (RuntimeException | Error failure) {
            server.close();
            throw Failures.of(failure);
        }
    }

    private void accept(RdmaLink link) {
        Sizes sizes = link.rig.sizes;
        link.onEarlyPacket(this::onEarlyPacket);
        line().tell(id -> {
            id.tune(plant.config.get(Keys.RDMA_TRAFFIC_CLASS), link.rig.retry.ackTimeout(), link.rig.retry.retries());
            id.accept(
                    greeting(),
                    Math.min(sizes.initiatorDepth(), request.initiatorDepth()),
                    Math.min(sizes.responderDepth(), request.responderDepth()));
        });
        accepted = true;
    }

    private void onEarlyPacket() {
        line().tell(CmId::notifyEstablished);
        try {
            establish(request.privateData(), true);
        } catch (FarwireException failure) {
            giveUp(failure);
        }
    }

    @Override
    void onSetUpEvent(CmEvent event) throws FarwireException {
        if (event.kind() == CmEvent.Kind.ESTABLISHED) {
            establish(request.privateData(), true);
        } else if (CardException.isShortage(-event.status())) {
            throw CmFailures.ofShortage(-event.status());
        } else if (event.kind() != CmEvent.Kind.OTHER) {
            // A client can connect, send and leave before its confirmation arrives.
            salvage();
            breakOff(new FarwireException(Code.PEER_LOST, "The peer left while it was connecting."));
        }
    }

    @Override
    void onGivingUp(@Nullable FarwireException cause) {
        if (!accepted) {
            Rejection.forCause(cause).send(line(), context.hello());
        }
    }

    @Override
    FarwireException timedOut() {
        return new FarwireException(Code.TIMED_OUT, "The peer did not finish connecting within connect-timeout.");
    }
}
