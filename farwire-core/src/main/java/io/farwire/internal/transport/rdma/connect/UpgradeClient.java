package io.farwire.internal.transport.rdma.connect;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.Route;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.link.RdmaLink;
import io.farwire.internal.transport.rdma.link.RdmaLinkFactory;
import io.farwire.internal.transport.rdma.route.AddressPair;
import io.farwire.internal.transport.rdma.route.Candidates;
import io.farwire.internal.transport.rdma.route.NoRoute;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The end of an upgrade that dialled: it chooses a pair of addresses from the listener's offer, and connects to it. */
public final class UpgradeClient extends RdmaUpgrade {
    private @Nullable ByteBuffer earlyOffer;

    public UpgradeClient(
            ConnectionManager manager,
            RdmaLinkFactory links,
            Fabric fabric,
            RouteSettings route,
            RandomGenerator random,
            LinkContext context,
            Upgrade.Host host) {
        super(manager, links, fabric, route, random, context, host);
        // The offer can overtake this end's look at its own machine.
        expect(
                UpgradeMessage.OFFER,
                offer -> earlyOffer = ByteBuffer.allocate(offer.remaining())
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .put(offer)
                        .flip());
    }

    @Override
    void onCandidates(Candidates mine) throws NoRoute {
        // With nothing to choose from, there is no need to wait for the offer.
        mine.best();
        if (earlyOffer == null) {
            expect(UpgradeMessage.OFFER, offer -> answer(mine, offer));
            return;
        }
        try {
            answer(mine, earlyOffer);
        } catch (BufferUnderflowException tooShort) {
            throw new ProtocolViolation("an offer of RDMA addresses that is cut short");
        }
    }

    private void answer(Candidates mine, ByteBuffer offer) throws NoRoute {
        // The probe has to fill a packet on the wire, and must fit a receive buffer.
        int provable = Integer.highestOneBit(
                Math.min(context.hello().bufferBytes(), host.peerHello().bufferBytes()));
        List<AddressPair> pairs =
                mine.pairs(offer).stream().map(pair -> pair.withMtu(provable)).toList();
        List<Route> routes = pairs.stream().map(AddressPair::asRoute).toList();
        Route route = host.choose(routes);
        if (route == null) {
            giveUp(Fallback.Reason.NO_COMMON_NETWORK, "Every pair of RDMA addresses is in use, or has been tried.");
            return;
        }
        AddressPair pair = pairs.get(routes.stream().map(Route::name).toList().indexOf(route.name()));
        if (pair.isIwarp()) {
            expect(UpgradeMessage.READY, ready -> dial(pair, ready));
            send(UpgradeMessage.CHOICE, note -> note.put(choose(pair).answer()));
        } else {
            AddressPair path = choose(pair.withMtu(route.mtuBytes()));
            build(path, link -> connectDirectly(path, link));
        }
    }

    private void connectDirectly(AddressPair path, RdmaLink link) {
        QueuePairAddress own = QueuePairAddress.of(link, random);
        expect(UpgradeMessage.READY, ready -> {
            QueuePairAddress server =
                    QueuePairAddress.read(ready, host.peerHello().credits());
            connect(link, path, own, server, () -> open(link, server));
        });
        send(UpgradeMessage.CHOICE, note -> own.write(note.put(path.answer())));
    }

    private void dial(AddressPair path, ByteBuffer ready) throws FarwireException {
        int port = ready.getChar();
        Protocol.check(port != 0, "port 0 to connect to");
        Hello greeting = context.hello().withToken(ready.getLong(), ready.getLong());
        own(manager.connect(
                new LinkContext(context.loop(), greeting, context.counters()),
                new InetSocketAddress(path.local().gid().address(), 0),
                new InetSocketAddress(path.remote().gid(), port),
                handOverWhenUp()));
    }
}
