package io.farwire.internal.rdma;

import io.farwire.Transport;
import io.farwire.internal.card.Fabric;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.memory.Pool;
import io.farwire.internal.stats.Counters;
import io.farwire.internal.wire.Hello;
import java.net.InetAddress;
import java.util.Set;

/** One node, as far as its RDMA transport goes. */
final class Side {
    final NodeContext node;
    final Fabric fabric;
    final RdmaTransport transport;
    final Pool pool;
    final EventLoop loop;
    final InetAddress ipv4;
    final InetAddress ipv6;

    Side(NodeContext node, Fabric fabric, EventLoop loop, InetAddress ipv4, InetAddress ipv6) {
        this.node = node;
        this.fabric = fabric;
        this.loop = loop;
        this.ipv4 = ipv4;
        this.ipv6 = ipv6;
        pool = node.pool();
        transport = new RdmaTransport(node, fabric);
    }

    Hello hello() {
        return Hello.of(node.config(), Set.of(Transport.RDMA));
    }

    LinkContext newContext(EventLoop on) {
        return new LinkContext(on, hello(), new Counters());
    }
}
