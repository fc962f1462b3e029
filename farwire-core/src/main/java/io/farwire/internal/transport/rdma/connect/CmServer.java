package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.rdma.datapath.QueuePairConfig;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmId;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.link.OpenDevices;
import io.farwire.internal.transport.rdma.link.RdmaLink;
import io.farwire.internal.wire.Hello;
import org.jspecify.annotations.Nullable;

/** The listening end of one connection: makes the queue pair and accepts, or rejects with the reason. */
final class CmServer extends CmLink {
    private final CmEvent request;
    private boolean accepted;

    private CmServer(OpenDevices plant, LinkContext context, CmEvent request, Receiver receiver) {
        super(plant, context, receiver);
        this.request = request;
    }

    /** Takes over the line, even if it throws. */
    static CmServer admit(OpenDevices plant, LinkContext context, CmIdHandle line, CmEvent request, Receiver receiver)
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
            server.adopt(line);
            server.build(server::accept);
            return server;
        } catch (RuntimeException | Error failure) {
            server.close();
            throw RdmaFailures.of(failure);
        }
    }

    private void accept(RdmaLink link) {
        QueuePairConfig sizes = link.rig.sizes;
        link.onEarlyPacket(this::onEarlyPacket);
        line().call(id -> {
            id.tune(
                    plant.config.get(AllSettings.RDMA_TRAFFIC_CLASS),
                    link.rig.retry.ackTimeout(),
                    link.rig.retry.retries());
            id.accept(
                    privateData(),
                    Math.min(sizes.initiatorDepth(), request.initiatorDepth()),
                    Math.min(sizes.responderDepth(), request.responderDepth()));
        });
        accepted = true;
    }

    private void onEarlyPacket() {
        line().call(CmId::notifyEstablished);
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
        } else if (DeviceException.isShortage(-event.status())) {
            throw CmFailures.ofShortage(-event.status());
        } else if (event.kind() != CmEvent.Kind.OTHER) {
            // A client can connect, send and leave before its confirmation arrives.
            drainReceived();
            failLink(new FarwireException(Code.PEER_LOST, "The peer left while it was connecting."));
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
