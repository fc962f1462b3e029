package io.farwire.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException;
import io.farwire.internal.config.Config;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.link.Transfer;
import io.farwire.internal.loop.EventLoop;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;

/** Nodes on a fabric, simulated or real, all driven by the test's thread. Closing checks that nothing is left. */
abstract class World implements AutoCloseable {
    /** Both ends of a link. */
    record Pair(End client, End server) {
        /** The client speaks first, as iWARP demands. */
        Pair greet(World world) {
            client.send(1);
            world.runUntil("the first frame", () -> server.received == 1);
            return this;
        }

        boolean isQuiet() {
            return client.received == server.sent && server.received == client.sent;
        }

        void close() {
            client.close();
            server.close();
        }
    }

    /** A door that admits everyone. */
    final class Porch {
        final Meeting.Door door;
        final List<End> admitted = new ArrayList<>();
        FarwireException failure;

        Porch(Side side, InetSocketAddress address, EventLoop linksLoop) throws FarwireException {
            door = side.transport.bind(address);
            closers.add(door::close);
            door.open(
                    side.loop,
                    arrival -> linksLoop.submit(() -> admit(side, linksLoop, arrival)),
                    why -> failure = why);
        }

        private void admit(Side side, EventLoop loop, Meeting.Arrival arrival) {
            End end = newEnd(side, loop);
            admitted.add(end);
            try {
                end.link = arrival.admit(end.context, end);
            } catch (FarwireException refused) {
                end.failure = refused;
            }
        }
    }

    final List<Side> sides = new ArrayList<>();
    private final List<Runnable> closers = new ArrayList<>();

    abstract Side newSide(Config config);

    abstract RandomGenerator random();

    abstract void runUntil(String what, BooleanSupplier condition);

    abstract void closeNodes();

    /** Starts a transfer with a key that the peer's card must refuse, and waits for the link to break. */
    void trespass(End end, Move move) {
        end.start(move);
        runUntil("the break", end::isBroken);
        // On iWARP a WRITE completes when it has left, which can be before it is refused.
        if (move.kind != Transfer.Kind.WRITE || end.direct().writesCompleteInPlace()) {
            assertThat(move.completions).isZero();
        }
    }

    End newEnd(Side side, EventLoop loop) {
        End end = new End(side, side.newContext(loop));
        closers.add(end::close);
        return end;
    }

    Porch listen(Side side) {
        return listen(side, new InetSocketAddress(side.ipv4, 0), side.loop);
    }

    Porch listen(Side side, InetSocketAddress address, EventLoop linksLoop) {
        try {
            return new Porch(side, address, linksLoop);
        } catch (FarwireException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    End dial(Side side, InetSocketAddress address) {
        End end = newEnd(side, side.loop);
        try {
            end.link = side.transport.dial(end.context, address, end);
        } catch (FarwireException failure) {
            end.failure = failure;
        }
        return end;
    }

    FarwireException failureOfDialling(Side side, InetSocketAddress address) {
        End end = dial(side, address);
        runUntil("the failure", end::isBroken);
        end.close();
        return end.failure;
    }

    Pair connect(Side client, Porch porch) {
        return connect(client, porch, porch.door.address());
    }

    Pair connect(Side client, Porch porch, InetSocketAddress address) {
        int before = porch.admitted.size();
        End end = dial(client, address);
        runUntil("the client", () -> end.isUp() || end.isBroken());
        assertThat(end.failure).isNull();
        runUntil("the server", () -> porch.admitted.get(before).isUp());
        return new Pair(end, porch.admitted.get(before));
    }

    Pair connect(Config client, Config server) {
        return connect(newSide(client), listen(newSide(server)));
    }

    /** Starts an upgrade, and returns its client's handshake. */
    Handshake beginUpgrade(Side client, Side server) {
        Handshake dialling = new Handshake(newEnd(client, client.loop), true);
        Handshake listening = new Handshake(newEnd(server, server.loop), false);
        dialling.other = listening;
        listening.other = dialling;
        for (Handshake handshake : List.of(dialling, listening)) {
            closers.add(handshake::close);
            handshake.begin();
        }
        return dialling;
    }

    Pair finish(Handshake client) {
        End server = client.other.end;
        runUntil(
                "the upgrade",
                () -> client.end.fallback != null || server.fallback != null || (client.end.isUp() && server.isUp()));
        assertThat(client.end.fallback).isNull();
        assertThat(server.fallback).isNull();
        return new Pair(client.end, server);
    }

    /** Sends so many frames of random sizes each way at once, and waits for all of them. */
    void flood(Pair pair, int frames) {
        int clientGoal = pair.client.received + frames;
        int serverGoal = pair.server.received + frames;
        for (End end : List.of(pair.client, pair.server)) {
            end.send(frames, () -> random().nextInt(1 + (random().nextBoolean() ? 100 : end.link.maxFrameBytes())));
        }
        runUntil(
                "the flood",
                () -> pair.client.isBroken()
                        || pair.server.isBroken()
                        || (pair.client.received == clientGoal && pair.server.received == serverGoal));
        assertThat(pair.client.failure).isNull();
        assertThat(pair.server.failure).isNull();
    }

    void closeLinksAndDoors() {
        for (int i = 0; i < closers.size(); i++) {
            closers.get(i).run();
        }
        closers.clear();
    }

    @Override
    public void close() {
        closeLinksAndDoors();
        closeNodes();
        for (Side side : sides) {
            assertThat(side.transport.registeredBytes()).as("locked memory").isZero();
        }
    }
}
