package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.link.RdmaLink;
import io.farwire.internal.transport.rdma.link.RdmaLinkFactory;
import io.farwire.internal.transport.rdma.route.AddressPair;
import io.farwire.internal.transport.rdma.route.Candidates;
import io.farwire.internal.transport.rdma.route.NoRoute;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The end of an upgrade that listened: it offers its addresses, and says when it can receive. */
public final class UpgradeServer extends RdmaUpgrade {

    private @Nullable CmListener endpoint;
    private boolean tokenSpent;

    public UpgradeServer(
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
        expect(UpgradeMessage.CHOICE, choice -> answer(choose(mine.accept(choice)), choice));
        send(UpgradeMessage.OFFER, note -> note.put(offer));
    }

    private void answer(AddressPair path, ByteBuffer rest) {
        if (path.isIwarp()) {
            InetSocketAddress anyPort = new InetSocketAddress(path.local().gid().address(), 0);
            deviceCalls.run(() -> manager.bind(anyPort), this::invite, CmListener::close);
        } else {
            QueuePairAddress client =
                    QueuePairAddress.read(rest, host.peerHello().credits());
            build(path, link -> connectDirectly(path, link, client));
        }
    }

    private void connectDirectly(AddressPair path, RdmaLink link, QueuePairAddress client) {
        QueuePairAddress own = QueuePairAddress.of(link, random);
        connect(link, path, own, client, () -> {
            send(UpgradeMessage.READY, own.connected(link)::write);
            open(link, client);
        });
    }

    /** The endpoint is this attempt's alone, and lets in only the first request with the token. */
    private void invite(CmListener bound) {
        endpoint = bound;
        long high = random.nextLong();
        long low = random.nextLong() | 1;
        bound.listen(context.loop(), request -> onRequest(request, high, low), this::fail);
        send(
                UpgradeMessage.READY,
                note -> note.putChar((char) bound.address().getPort())
                        .putLong(high)
                        .putLong(low));
    }

    private void onRequest(CmListener.ConnectRequest request, long high, long low) {
        if (tokenSpent || !carries(request, high, low)) {
            request.discard();
            return;
        }
        tokenSpent = true;
        try {
            own(request.admit(context, handOverWhenUp()));
        } catch (FarwireException failure) {
            fail(failure);
        }
    }

    private static boolean carries(CmListener.ConnectRequest request, long high, long low) {
        try {
            Hello greeting = Hello.decodeFrame(request.event().privateData());
            return ((greeting.tokenHigh() ^ high) | (greeting.tokenLow() ^ low)) == 0;
        } catch (FarwireException unauthenticated) {
            return false;
        }
    }

    @Override
    public void close() {
        super.close();
        if (endpoint != null) {
            endpoint.closeOffLoop();
        }
    }
}
