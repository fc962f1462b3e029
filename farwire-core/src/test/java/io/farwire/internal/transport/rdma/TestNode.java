package io.farwire.internal.transport.rdma;

import io.farwire.Transport;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.wire.Hello;
import io.farwire.sim.Quirk;
import io.farwire.sim.SimHost;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;

/** One node, as far as its RDMA transport goes. */
final class TestNode {
    final NodeContext node;
    final Fabric fabric;
    final RdmaTransport transport;
    final MemoryPool pool;
    final EventLoop loop;
    final InetAddress ipv4;
    final InetAddress ipv6;

    TestNode(NodeContext node, Fabric fabric, EventLoop loop, InetAddress ipv4, InetAddress ipv6) {
        this.node = node;
        this.fabric = fabric;
        this.loop = loop;
        this.ipv4 = ipv4;
        this.ipv6 = ipv6;
        pool = node.pool();
        transport = new RdmaTransport(node, fabric);
    }

    List<InetAddress> addresses() {
        return fabric instanceof SimHost host && host.model().has(Quirk.IPV4_ONLY)
                ? List.of(ipv4)
                : List.of(ipv4, ipv6);
    }

    Hello hello() {
        return Hello.of(node.config(), Set.of(Transport.RDMA));
    }

    LinkContext newContext(EventLoop on) {
        return new LinkContext(on, hello(), new Counters());
    }
}
