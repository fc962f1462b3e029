package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.runtime.failure.ProtocolViolation;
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
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The end of an upgrade that listened: it chooses a pair of addresses, and says when it can receive. */
public final class UpgradeServer extends RdmaUpgrade {
    private @Nullable ByteBuffer earlyOffer;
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
        AddressPair path = choose(mine.choose(offer));
        if (path.isIwarp()) {
            InetSocketAddress anyPort = new InetSocketAddress(path.local().gid().address(), 0);
            deviceCalls.run(() -> manager.bind(anyPort), bound -> invite(path, bound), CmListener::close);
        } else {
            build(path, link -> connectDirectly(path, link));
        }
    }

    private void connectDirectly(AddressPair path, RdmaLink link) {
        QueuePairAddress own = QueuePairAddress.of(link, random);
        expect(UpgradeMessage.PAIR, pair -> {
            QueuePairAddress client =
                    QueuePairAddress.read(pair, host.peerHello().credits());
            connect(link, path, own, client, () -> {
                send(UpgradeMessage.READY, _ -> {});
                open(link, client);
            });
        });
        send(UpgradeMessage.CHOICE, note -> own.write(note.put(path.answer())));
    }

    /** The endpoint is this attempt's alone, and lets in only the first request with the token. */
    private void invite(AddressPair path, CmListener bound) {
        endpoint = bound;
        long high = random.nextLong();
        long low = random.nextLong() | 1;
        bound.listen(context.loop(), request -> onRequest(request, high, low), this::fail);
        send(
                UpgradeMessage.CHOICE,
                note -> note.put(path.answer())
                        .putChar((char) bound.address().getPort())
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
            endpoint.close();
        }
    }
}
