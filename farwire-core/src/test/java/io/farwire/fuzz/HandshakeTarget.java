package io.farwire.fuzz;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.farwire.FarwireException;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.handshake.ClientHandshake;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.handshake.HandshakeOffer;
import io.farwire.internal.handshake.ResumableConnections;
import io.farwire.internal.handshake.ServerHandshake;
import io.farwire.internal.handshake.auth.KeyExchangeQueue;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.RdmaProvider;
import io.farwire.internal.transport.rdma.RdmaTransport;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Wire;
import io.farwire.sim.Profile;
import io.farwire.sim.SimHost;
import io.farwire.testkit.Authority;
import io.farwire.testkit.Fuzz;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;

/** Two real handshakes, from hello to an RDMA upgrade, with the input garbling the frames between them. */
public final class HandshakeTarget {
    private static final Config KEYED = FuzzFixture.limited(Settings.builder().key(new byte[16]));
    private static final Config OTHERWISE_KEYED =
            FuzzFixture.limited(Settings.builder().key(new byte[17]));
    private static final Config TRUSTING = KEYED.with(AllSettings.TRUSTED_FABRIC, true);
    private static final Config CERTIFIED =
            FuzzFixture.limited(Settings.builder().sslContext(certified()));
    private static final List<Config> CONFIGS =
            List.of(FuzzFixture.CONFIG, TRUSTING, OTHERWISE_KEYED, KEYED, CERTIFIED);

    private static final int MAX_FRAMES = 40;

    private final FuzzedDataProvider input;
    private final FuzzFixture stage;
    private int frames;

    private HandshakeTarget(FuzzedDataProvider input, FuzzFixture stage) {
        this.input = input;
        this.stage = stage;
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider input) {
        try (var stage = new FuzzFixture()) {
            new HandshakeTarget(input, stage).play();
            stage.checkNothingIsLeft();
        }
    }

    private static SSLContext certified() {
        try (Authority authority = new Authority("fuzz")) {
            return authority.issue("localhost").context();
        }
    }

    /** An ungarbled handshake for each pair of keys, and for each card. */
    static List<byte[]> seeds() {
        List<byte[]> seeds = new ArrayList<>();
        for (int client = 0; client < CONFIGS.size(); client++) {
            for (int server = 0; server < CONFIGS.size(); server++) {
                seeds.add(Seed.choosing(client, 7, server));
            }
        }
        for (Profile profile : Profile.values()) {
            seeds.add(Seed.choosing(1, 0, List.of(Profile.values()).indexOf(profile)));
        }
        // The challenge comes twice.
        seeds.add(Seed.choosing(0, 0, 0, 0, 0, 0, 7));
        return seeds;
    }

    private void play() {
        Config config = input.pickValue(CONFIGS);
        Config serversConfig = input.consumeInt(0, 7) == 7 ? input.pickValue(CONFIGS) : config;
        Profile profile = input.pickValue(Profile.values());
        var client = new End(config, profile);
        var server = new End(serversConfig, profile);
        if (input.consumeInt(0, 3) == 3) {
            server.host.cutLink();
        }
        client.peer = server;
        server.peer = client;
        client.start(new ClientHandshake(client.terms, client));
        server.start(new ServerHandshake(server.terms, _ -> (_, _) -> {}, _ -> {}, server));
        // A garbled address can be one where nothing answers.
        stage.sim.runFor(Duration.ofSeconds(5));
        client.finish();
        server.finish();
        stage.loop.close();
        client.rdma.close();
        server.rdma.close();
        stage.sim.runFor(Duration.ofMinutes(1));
        stage.sim.verify();
    }

    /** Most frames pass, so that the later steps are reached. */
    private void garble(int tag, byte[] body, FakeLink to) {
        switch (++frames > MAX_FRAMES ? 0 : input.consumeInt(0, 31)) {
            case 1, 2, 3 -> {
                for (int flips = input.consumeInt(1, 4); flips > 0 && body.length > 0; flips--) {
                    body[input.consumeInt(0, body.length - 1)] = input.consumeByte();
                }
                to.arrive(tag, body);
            }
            case 4 -> to.arrive(tag, Arrays.copyOf(body, input.consumeInt(0, body.length + 40)));
            case 5 -> to.arrive(input.consumeInt(Frames.CHALLENGE, Frames.KEY_EXCHANGE + 1), body);
            case 6 -> {
                to.arrive(
                        input.consumeInt(Frames.CHALLENGE, Frames.KEY_EXCHANGE + 1),
                        input.consumeBytes(input.consumeInt(0, 100)));
                to.arrive(tag, body);
            }
            case 7 -> {
                to.arrive(tag, body);
                to.arrive(tag, body);
            }
            default -> to.arrive(tag, body);
        }
    }

    private final class End implements Handshake.Outcome, Link.Receiver {
        final FakeLink link = new FakeLink(this::send, null);
        final SimHost host;
        final RdmaProvider rdma;
        final HandshakeOffer terms;

        End peer;
        private HandshakeResult agreement;
        private FarwireException failure;
        private int outcomes;

        End(Config config, Profile profile) {
            NodeContext node = stage.node(config);
            host = stage.sim.addHost(profile);
            rdma = new RdmaTransport(node, host);
            terms = new HandshakeOffer(
                    node.config().handshake(),
                    node.random(),
                    new KeyExchangeQueue(node.workers()),
                    stage.link(config),
                    new Greeting(1, 4, new byte[3]),
                    Map.of(Transport.RDMA, rdma),
                    null,
                    new ResumableConnections(),
                    "localhost");
        }

        void start(Handshake handshake) {
            handshake.start((_, receiver) -> {
                link.deliverTo(receiver);
                return link;
            });
            send(
                    Hello.TAG,
                    Arrays.copyOfRange(terms.context().hello().encodeFrame(), Wire.HEADER_BYTES, Hello.FRAME_BYTES));
        }

        private void send(int tag, byte[] body) {
            stage.sim.after(1_000, () -> garble(tag, body, peer.link));
        }

        void finish() {
            link.hangUp();
            stage.settle();
            FuzzFixture.check(outcomes == 1, "The handshake did not end exactly once.");
            if (agreement == null) {
                FuzzFixture.checkCause(failure);
                FuzzFixture.check(link.isClosed(), "A failed handshake left its link open.");
            } else {
                Fuzz.reach("agreed on " + agreement.link().transport());
                Fuzz.reach(agreement.security().toString());
                Fuzz.reach(agreement.security().peerCertificates().size() + " certificates");
                agreement.link().close();
            }
        }

        @Override
        public void agreed(HandshakeResult agreed) {
            outcomes++;
            agreement = agreed;
            agreed.link().deliverTo(this);
            link.deliverTo(this);
        }

        @Override
        public void failed(FarwireException cause) {
            outcomes++;
            failure = cause;
        }

        @Override
        public void onFrame(int tag, MemorySegment memory, long offset, int length) {}

        @Override
        public void onSpace() {}

        @Override
        public void onBroken(FarwireException cause) {}
    }
}
