package io.farwire.internal.transport.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.Transfer;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;

/** Nodes on a fabric, simulated or real, all driven by the test's thread. Closing checks that nothing is left. */
abstract class TestFabric implements AutoCloseable {
    /** Both ends of a link. */
    record Pair(LinkEndpoint client, LinkEndpoint server) {
        /** The client speaks first, as iWARP demands. */
        Pair greet(TestFabric testFabric) {
            client.send(1);
            testFabric.runUntil("the first frame", () -> server.received == 1);
            return this;
        }

        /** As a connection does when it takes a link over. From then on the link may shrink. */
        Pair proved() {
            client.link.onProved();
            server.link.onProved();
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

    /** An endpoint that admits everyone. */
    final class Porch {
        final Bootstrap.ServerEndpoint endpoint;
        final List<LinkEndpoint> admitted = new ArrayList<>();
        FarwireException failure;

        Porch(TestNode side, InetSocketAddress address, EventLoop linksLoop) throws FarwireException {
            endpoint = side.transport.bind(address);
            closers.add(endpoint::close);
            endpoint.open(
                    side.loop,
                    arrival -> linksLoop.submit(() -> admit(side, linksLoop, arrival)),
                    why -> failure = why);
        }

        private void admit(TestNode side, EventLoop loop, Bootstrap.IncomingConnection arrival) {
            LinkEndpoint end = newEnd(side, loop);
            admitted.add(end);
            try {
                end.link = arrival.admit(end.context, end);
            } catch (FarwireException refused) {
                end.failure = refused;
            }
        }
    }

    final List<TestNode> sides = new ArrayList<>();
    private final List<Runnable> closers = new ArrayList<>();

    abstract TestNode newSide(Config config);

    abstract RandomGenerator random();

    abstract void runUntil(String what, BooleanSupplier condition);

    abstract void closeNodes();

    /** Starts a transfer with a key that the peer's card must refuse, and waits for the link to break. */
    void trespass(LinkEndpoint end, RecordedTransfer move) {
        end.start(move);
        runUntil("the break", end::isBroken);
        // On iWARP a WRITE completes when it has left, which can be before it is refused.
        if (move.kind != Transfer.Kind.WRITE || end.direct().writesCompleteInPlace()) {
            assertThat(move.completions).isZero();
        }
    }

    LinkEndpoint newEnd(TestNode side, EventLoop loop) {
        LinkEndpoint end = new LinkEndpoint(side, side.newContext(loop));
        closers.add(end::close);
        return end;
    }

    Porch listen(TestNode side) {
        return listen(side, new InetSocketAddress(side.ipv4, 0), side.loop);
    }

    Porch listen(TestNode side, InetSocketAddress address, EventLoop linksLoop) {
        try {
            return new Porch(side, address, linksLoop);
        } catch (FarwireException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    LinkEndpoint dial(TestNode side, InetSocketAddress address) {
        LinkEndpoint end = newEnd(side, side.loop);
        try {
            end.link = side.transport.dial(end.context, address, end);
        } catch (FarwireException failure) {
            end.failure = failure;
        }
        return end;
    }

    FarwireException failureOfDialling(TestNode side, InetSocketAddress address) {
        LinkEndpoint end = dial(side, address);
        runUntil("the failure", end::isBroken);
        end.close();
        return end.failure;
    }

    Pair connect(TestNode client, Porch porch) {
        return connect(client, porch, porch.endpoint.address());
    }

    Pair connect(TestNode client, Porch porch, InetSocketAddress address) {
        int before = porch.admitted.size();
        LinkEndpoint end = dial(client, address);
        runUntil("the client", () -> end.isUp() || end.isBroken());
        assertThat(end.failure).isNull();
        runUntil("the server", () -> porch.admitted.get(before).isUp());
        return new Pair(end, porch.admitted.get(before));
    }

    Pair connect(Config client, Config server) {
        return connect(newSide(client), listen(newSide(server)));
    }

    /** Starts an upgrade, and returns its client's handshake. */
    FakeHandshake beginUpgrade(TestNode client, TestNode server) {
        FakeHandshake dialling = new FakeHandshake(newEnd(client, client.loop), true);
        FakeHandshake listening = new FakeHandshake(newEnd(server, server.loop), false);
        dialling.other = listening;
        listening.other = dialling;
        for (FakeHandshake handshake : List.of(dialling, listening)) {
            closers.add(handshake::close);
            handshake.begin();
        }
        return dialling;
    }

    Pair finish(FakeHandshake client) {
        LinkEndpoint server = client.other.end;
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
        for (LinkEndpoint end : List.of(pair.client, pair.server)) {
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

    void closeLinksAndEndpoints() {
        for (int i = 0; i < closers.size(); i++) {
            closers.get(i).run();
        }
        closers.clear();
    }

    @Override
    public void close() {
        closeLinksAndEndpoints();
        closeNodes();
        for (TestNode side : sides) {
            assertThat(side.transport.registeredBytes()).as("locked memory").isZero();
        }
    }
}
