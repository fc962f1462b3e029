package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.link.RdmaLinkFactory;
import io.farwire.internal.transport.rdma.route.AddressPair;
import io.farwire.internal.transport.rdma.route.Candidates;
import io.farwire.internal.transport.rdma.route.NoRoute;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.random.RandomGenerator;

/** The end of an upgrade that dialled: it offers its addresses, and connects to the pair that the server chose. */
public final class UpgradeClient extends RdmaUpgrade {
    public UpgradeClient(
            ConnectionManager manager,
            RdmaLinkFactory links,
            Fabric fabric,
            RouteSettings route,
            RandomGenerator random,
            LinkContext context,
            Upgrade.Host host) {
        super(manager, links, fabric, route, random, context, host);
    }

    @Override
    void onCandidates(Candidates mine) throws NoRoute {
        byte[] offer = mine.offer();
        expect(UpgradeMessage.CHOICE, choice -> {
            AddressPair path = choose(mine.accept(choice));
            if (path.isIwarp()) {
                dial(path, choice);
            } else {
                connectDirectly(
                        path, QueuePairAddress.read(choice, host.peerHello().credits()));
            }
        });
        send(UpgradeMessage.OFFER, note -> note.put(offer));
    }

    private void connectDirectly(AddressPair path, QueuePairAddress server) {
        build(path, link -> {
            QueuePairAddress own = QueuePairAddress.of(link, random);
            connect(link, path, own, server, () -> {
                expect(UpgradeMessage.READY, _ -> open(link, server));
                send(UpgradeMessage.PAIR, own::write);
            });
        });
    }

    private void dial(AddressPair path, ByteBuffer choice) throws FarwireException {
        int port = choice.getChar();
        Protocol.check(port != 0, "port 0 to connect to");
        Hello greeting = context.hello().withToken(choice.getLong(), choice.getLong());
        own(manager.connect(
                new LinkContext(context.loop(), greeting, context.counters()),
                new InetSocketAddress(path.local().gid().address(), 0),
                new InetSocketAddress(path.remote().gid(), port),
                handOverWhenUp()));
    }
}
