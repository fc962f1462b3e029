package io.farwire.faults;

import static io.farwire.testkit.Await.DEADLINE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException;
import io.farwire.Listener;
import io.farwire.WaitPolicy;
import io.farwire.contract.TestTransport;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.LinkFixture;
import io.farwire.internal.transport.rdma.RdmaTransport;
import io.farwire.internal.transport.rdma.device.verbs.VerbsFabric;
import io.farwire.internal.transport.tcp.TcpBootstrap;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Hello;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * Stands between a test's own client and listener, with no key, on the link where they meet: TCP, or the connection
 * manager's. It can pass frames on, change them, and play either part. The calling thread drives it.
 */
final class TamperingProxy implements AutoCloseable {
    private static final long LOOK_NANOS = 20_000_000;

    private final LinkFixture fixture = new LinkFixture(true, WaitPolicy.SLEEP);
    private final Queue<Bootstrap.IncomingConnection> arrivals = new ArrayDeque<>();
    private final TestTransport testTransport;
    private final Config config;
    private final Bootstrap bootstrap;
    private final Bootstrap.ServerEndpoint endpoint;

    @SuppressWarnings("ArrayRecordComponent") // Nothing compares frames.
    record Frame(int tag, byte[] body) {
        Frame withLastByteFlipped() {
            byte[] changed = body.clone();
            changed[changed.length - 1] ^= 1;
            return new Frame(tag, changed);
        }
    }

    TamperingProxy(TestTransport testTransport) throws FarwireException {
        this(testTransport, false);
    }

    /** @param claimsKey whether its hello is that of a node with a key */
    TamperingProxy(TestTransport testTransport, boolean claimsKey) throws FarwireException {
        this.testTransport = testTransport;
        config = claimsKey ? fixture.node.config().withOnly(new byte[16]) : fixture.node.config();
        if (testTransport == TestTransport.RDMACM) {
            RdmaTransport rdma = new RdmaTransport(fixture.node, new VerbsFabric());
            bootstrap = rdma;
            fixture.closeLater(() -> {
                fixture.client.loop().close();
                rdma.close();
            });
        } else {
            bootstrap = new TcpBootstrap(fixture.node);
        }
        endpoint = bootstrap.bind(new InetSocketAddress(testTransport.host(), 0));
        endpoint.open(fixture.client.loop(), arrivals::add, _ -> {});
        fixture.closeLater(endpoint::close);
    }

    /** Where a client finds it. */
    String address() {
        return testTransport.address(testTransport.host(), endpoint.address().getPort());
    }

    /** Waits for a client, and exchanges hellos with it. */
    End accept() throws FarwireException {
        runUntil(() -> !arrivals.isEmpty());
        End end = new End();
        return end.attach(arrivals.remove().admit(context(), end));
    }

    /** Connects to a listener, and exchanges hellos with it. */
    End dial(Listener listener) throws FarwireException {
        End end = new End();
        InetSocketAddress address =
                new InetSocketAddress(testTransport.host(), listener.address().port());
        return end.attach(bootstrap.dial(context(), address, end));
    }

    /** It mostly sleeps, as spinning would starve a guest. What it waits for need not be an event of its loop. */
    void runUntil(BooleanSupplier done) {
        for (long start = System.nanoTime();
                !done.getAsBoolean();
                fixture.client.loop().poll(LOOK_NANOS)) {
            assertThat(System.nanoTime() - start).as("the wait").isLessThan(DEADLINE.toNanos());
        }
    }

    /** The hello of a node with the usual limits, since proofs cover both hellos. */
    private LinkContext context() {
        return new LinkContext(
                fixture.client.loop(), Hello.of(config, Set.of(testTransport.transport)), new Counters());
    }

    @Override
    public void close() {
        fixture.close();
    }

    /** A link to a real node. */
    final class End implements Link.Receiver {
        /** What the node has sent after its hello. */
        final List<Frame> heard = new ArrayList<>();

        private Link link;
        private boolean greeted;
        private boolean broken;
        private int passedOn;

        private End attach(Link opened) {
            link = opened;
            fixture.closeLater(link::close);
            runUntil(() -> greeted || broken);
            assertThat(greeted).as("a hello").isTrue();
            return this;
        }

        void send(Frame frame) {
            runUntil(() -> broken || link.send(frame.tag(), frame.body()));
        }

        /** Sends another end what has come since the last call, and hangs up on it if this has been hung up on. */
        void passOn(End to, Function<Frame, List<Frame>> change) {
            while (passedOn < heard.size()) {
                change.apply(heard.get(passedOn++)).forEach(to::send);
            }
            if (broken) {
                to.broken = true;
                to.link.close();
            }
        }

        List<Integer> tags() {
            return heard.stream().map(Frame::tag).toList();
        }

        Frame awaitFrame(int tag) {
            runUntil(() -> broken || tags().contains(tag));
            assertThat(tags()).contains(tag);
            return heard.get(tags().indexOf(tag));
        }

        /** Plays a client that has no key, until the listener has accepted it. */
        void getWelcomed() {
            send(new Frame(Frames.CHALLENGE, new byte[16]));
            send(new Frame(Frames.GREETING, new Greeting(1, 1, "0".getBytes(UTF_8)).encode()));
            awaitFrame(Frames.WELCOME);
        }

        void awaitHangUp() {
            runUntil(() -> broken);
        }

        @Override
        public void onFrame(int tag, MemorySegment memory, long offset, int length) {
            if (greeted) {
                heard.add(new Frame(tag, memory.asSlice(offset, length).toArray(JAVA_BYTE)));
            }
            greeted = true;
        }

        @Override
        public void onSpace() {}

        @Override
        public void onBroken(FarwireException cause) {
            broken = true;
        }
    }
}
