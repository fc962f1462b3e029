package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.card.Fabric;
import io.farwire.internal.link.FirstLink;
import io.farwire.internal.link.Link;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.link.Rdma;
import java.net.InetSocketAddress;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Links over RDMA, made through the connection manager or as an upgrade from TCP. */
public final class RdmaTransport implements Rdma {
    private final Plant plant;
    private final Survey survey;

    /** Takes over the fabric. */
    public RdmaTransport(NodeContext node, Fabric fabric) {
        plant = new Plant(node, fabric);
        survey = new Survey(fabric);
    }

    @Override
    public FirstLink dial(LinkContext context, InetSocketAddress address, Link.Receiver receiver)
            throws FarwireException {
        return dial(context, null, address, receiver);
    }

    @Override
    public FirstLink dial(
            LinkContext context, @Nullable InetSocketAddress from, InetSocketAddress address, Link.Receiver receiver)
            throws FarwireException {
        return CmClient.dial(plant, context, from, address, receiver);
    }

    @Override
    public Door bind(InetSocketAddress address) throws FarwireException {
        return CmDoor.bind(plant, address);
    }

    @Override
    public Attempt begin(LinkContext context, Host host) {
        UpgradeEnd end =
                host.isClient() ? new UpgradeClient(plant, context, host) : new UpgradeServer(plant, context, host);
        end.begin(survey);
        return end;
    }

    @Override
    public long registeredBytes() {
        return plant.lockedBytes();
    }

    @Override
    public Map<String, Long> portCounters() {
        return plant.portCounters();
    }

    @Override
    public void close() {
        plant.close();
    }
}
