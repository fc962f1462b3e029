package io.farwire.internal.transport.rdma;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.RdmaProvider;
import io.farwire.internal.transport.rdma.connect.ConnectionManager;
import io.farwire.internal.transport.rdma.connect.PortCache;
import io.farwire.internal.transport.rdma.connect.RdmaUpgrade;
import io.farwire.internal.transport.rdma.connect.UpgradeClient;
import io.farwire.internal.transport.rdma.connect.UpgradeServer;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.link.OpenDevices;
import io.farwire.internal.transport.rdma.link.RdmaLinkFactory;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Links over RDMA, made through the connection manager or as an upgrade from TCP. */
public final class RdmaTransport implements RdmaProvider {
    private final Fabric fabric;
    private final RouteSettings route;
    private final RandomGenerator random;
    private final OpenDevices devices;
    private final RdmaLinkFactory links;
    private final ConnectionManager manager;
    private final PortCache ports;

    /** Takes over the fabric. */
    public RdmaTransport(NodeContext node, Fabric fabric) {
        Config config = node.config();
        this.fabric = fabric;
        route = config.route();
        random = node.random();
        devices = new OpenDevices(fabric, node.pool(), node.workers(), config.memlock());
        links = new RdmaLinkFactory(devices, node.pool(), config.queuePair(), route, config.memlock());
        manager = new ConnectionManager(
                fabric,
                devices,
                links,
                route,
                config.handshake().connectTimeout(),
                Hello.of(config, Set.of(Transport.RDMA)));
        ports = new PortCache(fabric);
    }

    @Override
    public BootstrapLink dial(
            LinkContext context, @Nullable InetSocketAddress from, InetSocketAddress address, Link.Receiver receiver)
            throws FarwireException {
        return manager.connect(context, from, address, receiver);
    }

    @Override
    public ServerEndpoint bind(InetSocketAddress address) throws FarwireException {
        return manager.bind(address);
    }

    @Override
    public Attempt begin(LinkContext context, Host host) {
        RdmaUpgrade end = host.isClient()
                ? new UpgradeClient(manager, links, fabric, route, random, context, host)
                : new UpgradeServer(manager, links, fabric, route, random, context, host);
        end.begin(ports);
        return end;
    }

    @Override
    public long registeredBytes() {
        return devices.lockedBytes();
    }

    @Override
    public Map<Metric, Long> lockLimit() {
        return devices.lockLimit();
    }

    @Override
    public Map<String, Long> portCounters() {
        return devices.portCounters();
    }

    @Override
    public void close() {
        devices.close();
    }
}
