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
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The end of an upgrade that listened: it chooses a pair of addresses, and says when it can receive. */
final class UpgradeServer extends UpgradeEnd {
    private @Nullable ByteBuffer earlyOffer;
    private @Nullable CmDoor door;
    private boolean tokenSpent;

    UpgradeServer(Plant plant, LinkContext context, Upgrade.Host host) {
        super(plant, context, host);
        // The offer can overtake this end's look at its own machine.
        expect(
                Note.OFFER,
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
            expect(Note.OFFER, offer -> answer(mine, offer));
            return;
        }
        try {
            answer(mine, earlyOffer);
        } catch (BufferUnderflowException tooShort) {
            throw new Violation("an offer of RDMA addresses that is cut short");
        }
    }

    private void answer(Candidates mine, ByteBuffer offer) throws NoRoute {
        Path path = choose(mine.choose(offer));
        if (path.isIwarp()) {
            InetSocketAddress anyPort = new InetSocketAddress(path.local().gid().address(), 0);
            errands.run(() -> CmDoor.bind(plant, anyPort), bound -> invite(path, bound), CmDoor::close);
        } else {
            build(path, link -> connectByHand(path, link));
        }
    }

    private void connectByHand(Path path, RdmaLink link) {
        PairAddress own = PairAddress.of(link);
        expect(Note.PAIR, pair -> {
            PairAddress client = PairAddress.read(pair, host.peerHello().credits());
            connect(link, own.routeTo(client, path, link.rig), () -> {
                send(Note.READY, _ -> {});
                open(link, client);
            });
        });
        send(Note.CHOICE, note -> own.write(note.put(path.answer())));
    }

    /** The door is this attempt's alone, and lets in only the first caller with the token. */
    private void invite(Path path, CmDoor bound) {
        door = bound;
        long high = plant.random.nextLong();
        long low = plant.random.nextLong() | 1;
        bound.listen(context.loop(), caller -> onCaller(caller, high, low), this::fail);
        send(
                Note.CHOICE,
                note -> note.put(path.answer())
                        .putChar((char) bound.address().getPort())
                        .putLong(high)
                        .putLong(low));
    }

    private void onCaller(CmDoor.Caller caller, long high, long low) {
        if (tokenSpent || !carries(caller, high, low)) {
            caller.discard();
            return;
        }
        tokenSpent = true;
        try {
            own(caller.admit(context, handOverWhenUp()));
        } catch (FarwireException failure) {
            fail(failure);
        }
    }

    private static boolean carries(CmDoor.Caller caller, long high, long low) {
        try {
            Hello greeting = Hello.decodeFrame(caller.request().privateData());
            return ((greeting.tokenHigh() ^ high) | (greeting.tokenLow() ^ low)) == 0;
        } catch (FarwireException stranger) {
            return false;
        }
    }

    @Override
    public void close() {
        super.close();
        if (door != null) {
            door.close();
        }
    }
}
