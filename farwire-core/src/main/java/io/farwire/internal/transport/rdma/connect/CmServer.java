package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.rdma.datapath.QueuePairConfig;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.link.RdmaLink;
import io.farwire.internal.transport.rdma.link.RdmaLinkFactory;
import io.farwire.verbs.Errno;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The listening end of one connection: makes the queue pair and accepts, or rejects with the reason. */
final class CmServer extends CmLink {
    private final Optional<Integer> trafficClass;
    private final CmEvent request;

    CmServer(
            RdmaLinkFactory links,
            Optional<Integer> trafficClass,
            Duration connectTimeout,
            LinkContext context,
            CmEvent request,
            Receiver receiver) {
        super(links, connectTimeout, context, receiver);
        this.trafficClass = trafficClass;
        this.request = request;
    }

    /** Takes over the id. */
    void begin(CmIdHandle id) {
        adopt(id);
        build(this::accept);
    }

    private void accept(RdmaLink link) {
        QueuePairConfig config = link.resources().config();
        CmIdHandle cmId = cmId();
        byte[] greeting = privateData();
        DeviceCalls.Call accept = () -> {
            cmId.id()
                    .tune(
                            trafficClass,
                            link.resources().retry().ackTimeout(),
                            link.resources().retry().retries());
            cmId.accept(
                    greeting,
                    Math.min(config.initiatorDepth(), request.initiatorDepth()),
                    Math.min(config.responderDepth(), request.responderDepth()));
        };
        Runnable then = () -> link.onEarlyPacket(this::onEarlyPacket);
        deviceCalls.runHolding(holdForCommand(), accept, then);
    }

    private void onEarlyPacket() {
        cmId().id().notifyEstablished();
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
        } else if (DeviceException.isShortage(Errno.of(-event.status()))) {
            throw CmFailures.ofShortage(Errno.of(-event.status()));
        } else {
            // A client can connect, send and leave before its confirmation arrives.
            drainReceived();
            failLink(new FarwireException(Code.PEER_LOST, "The peer left while it was connecting."));
        }
    }

    @Override
    void onGivingUp(@Nullable FarwireException cause) {
        Rejection.forCause(cause).send(cmId(), context.hello());
    }

    @Override
    FarwireException timedOut() {
        return new FarwireException(Code.TIMED_OUT, "The peer did not finish connecting within connect-timeout.");
    }
}
