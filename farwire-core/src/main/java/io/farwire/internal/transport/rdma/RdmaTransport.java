package io.farwire.internal.transport.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.RdmaProvider;
import io.farwire.internal.transport.rdma.connect.CmClient;
import io.farwire.internal.transport.rdma.connect.CmListener;
import io.farwire.internal.transport.rdma.connect.PortCache;
import io.farwire.internal.transport.rdma.connect.RdmaUpgrade;
import io.farwire.internal.transport.rdma.connect.UpgradeClient;
import io.farwire.internal.transport.rdma.connect.UpgradeServer;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.link.OpenDevices;
import java.net.InetSocketAddress;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Links over RDMA, made through the connection manager or as an upgrade from TCP. */
public final class RdmaTransport implements RdmaProvider {
    private final OpenDevices plant;
    private final PortCache survey;

    /** Takes over the fabric. */
    public RdmaTransport(NodeContext node, Fabric fabric) {
        plant = new OpenDevices(node, fabric);
        survey = new PortCache(fabric);
    }

    @Override
    public BootstrapLink dial(LinkContext context, InetSocketAddress address, Link.Receiver receiver)
            throws FarwireException {
        return dial(context, null, address, receiver);
    }

    @Override
    public BootstrapLink dial(
            LinkContext context, @Nullable InetSocketAddress from, InetSocketAddress address, Link.Receiver receiver)
            throws FarwireException {
        return CmClient.dial(plant, context, from, address, receiver);
    }

    @Override
    public ServerEndpoint bind(InetSocketAddress address) throws FarwireException {
        return CmListener.bind(plant, address);
    }

    @Override
    public Attempt begin(LinkContext context, Host host) {
        RdmaUpgrade end =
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
