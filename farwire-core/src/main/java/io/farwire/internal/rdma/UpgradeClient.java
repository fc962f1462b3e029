package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.link.Upgrade;
import io.farwire.internal.route.Candidates;
import io.farwire.internal.route.NoRoute;
import io.farwire.internal.route.Path;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Violation;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/** The end of an upgrade that dialled: it offers its addresses, and connects to the pair that the server chose. */
final class UpgradeClient extends UpgradeEnd {
    UpgradeClient(Plant plant, LinkContext context, Upgrade.Host host) {
        super(plant, context, host);
    }

    @Override
    void onCandidates(Candidates mine) throws NoRoute {
        byte[] offer = mine.offer();
        expect(Note.CHOICE, choice -> {
            Path path = choose(mine.accept(choice));
            if (path.isIwarp()) {
                dial(path, choice);
            } else {
                connectByHand(path, PairAddress.read(choice, host.peerHello().credits()));
            }
        });
        send(Note.OFFER, note -> note.put(offer));
    }

    private void connectByHand(Path path, PairAddress server) {
        build(path, link -> {
            PairAddress own = PairAddress.of(link);
            connect(link, own.routeTo(server, path, link.rig), () -> {
                expect(Note.READY, _ -> open(link, server));
                send(Note.PAIR, own::write);
            });
        });
    }

    private void dial(Path path, ByteBuffer choice) throws FarwireException {
        int port = choice.getChar();
        Violation.check(port != 0, "port 0 to connect to");
        Hello greeting = context.hello().withToken(choice.getLong(), choice.getLong());
        own(CmClient.dial(
                plant,
                new LinkContext(context.loop(), greeting, context.counters()),
                new InetSocketAddress(path.local().gid().address(), 0),
                new InetSocketAddress(path.remote().gid(), port),
                handOverWhenUp()));
    }
}
