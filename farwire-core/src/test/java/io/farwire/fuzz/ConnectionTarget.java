package io.farwire.fuzz;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Grant;
import io.farwire.Handler;
import io.farwire.Lane;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.internal.connection.rma.Regions;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.wire.Frames;
import io.farwire.testkit.Fuzz;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A real session, with work of every kind in flight, whose peer sends whatever frames the input spells. */
public final class ConnectionTarget implements Handler {
    private static final MemorySegment ZEROES = MemorySegment.ofArray(new byte[6000]);
    private static final Duration TIMEOUT = Duration.ofSeconds(1);
    private static final int ACTIONS = 16;
    private static final int MOST_ASYNC_SENDS = 32;

    private final FuzzedDataProvider input;
    private final FuzzFixture stage;
    private final FrameGenerator forge;
    private final FakeRemoteAccess card = new FakeRemoteAccess();
    private final FakeLink link;

    /** Beside a card, so that the frames about paths have something to be about. */
    private final FakeLink socket;

    private final Region region;
    private final Connection connection;
    private final List<CompletableFuture<?>> futures = new ArrayList<>();
    private final List<Message> retained = new ArrayList<>();
    private final List<Grant> grants = new ArrayList<>();
    private final List<RemoteRegion> remotes = new ArrayList<>();
    private final List<FarwireException> causes = new ArrayList<>();
    private int asyncSends;
    private Throwable thrown;

    private ConnectionTarget(FuzzedDataProvider input, FuzzFixture stage) {
        this.input = input;
        this.stage = stage;
        forge = new FrameGenerator(input);
        link = new FakeLink(forge::overhear, input.consumeBoolean() ? card : null);
        socket = link.directAccess() == null ? null : new FakeLink(forge::overhear, null);
        Regions regions = stage.regions();
        region = regions.allocate(4096);
        var session = stage.connection(
                regions, input.consumeBoolean(), link, socket, socket == null ? null : new IdleFinder(), this);
        connection = session.connection();
        session.open();
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider input) {
        try (var stage = new FuzzFixture()) {
            new ConnectionTarget(input, stage).play();
            stage.checkNothingIsLeft();
        }
    }

    /** With and without a card: an honest start, and then a whole frame of each kind that names each live id. */
    static List<byte[]> seeds() {
        List<byte[]> seeds = new ArrayList<>();
        for (int hasCard = 0; hasCard <= 1; hasCard++) {
            for (int kind = 0; kind <= Frames.OPEN; kind++) {
                for (int id = 0; id < 3; id++) {
                    seeds.add(choosing(IntStream.of(hasCard, 0, 1, ACTIONS), FrameGenerator.choicesForWhole(kind, id)));
                }
            }
        }
        seeds.add(choosing(IntStream.of(0, 0, 1, ACTIONS), FrameGenerator.choicesForOpen()));
        // The peer closes the card's path, or both paths.
        seeds.add(choosing(IntStream.of(1, 0, 1, ACTIONS + 3), FrameGenerator.choicesForFence(1), IntStream.of(1)));
        seeds.add(choosing(
                IntStream.of(1, 0, 0, ACTIONS),
                FrameGenerator.choicesForFence(0),
                IntStream.of(0, ACTIONS + 3),
                FrameGenerator.choicesForFence(1),
                IntStream.of(1)));
        return seeds;
    }

    private static byte[] choosing(IntStream... choices) {
        return Seed.choosing(Stream.of(choices).flatMapToInt(each -> each).toArray());
    }

    private void play() {
        if (input.consumeInt(0, 3) > 0) {
            openTheDeeperPaths();
        }
        while (input.remainingBytes() > 0 && causes.isEmpty()) {
            int choice = input.consumeInt(0, 2 * ACTIONS - 1);
            if (choice < ACTIONS) {
                act(choice);
            } else {
                forge.sendOne(socket != null && choice % 4 == 3 ? socket : link);
            }
            if (input.consumeInt(0, 3) > 0) {
                stage.loop.poll();
            }
        }
        Fuzz.reach(connection.stats().get(Metric.PATHS_FAILED) > 0 ? "failover" : "no failover");
        link.hangUp();
        if (socket != null) {
            socket.hangUp();
        }
        stage.settle();
        if (socket != null && forge.hasFenced() && causes.isEmpty()) {
            // The end of a path that the peer has closed says nothing about the peer, so it waits for another.
            stage.sim.runFor(FuzzFixture.CONFIG.get(AllSettings.IDLE_TIMEOUT).plusSeconds(1));
        }
        retained.forEach(Message::close);
        futures.add(region.release());
        stage.settle();
        if (thrown != null) {
            throw new AssertionError("A message could not be read.", thrown);
        }
        FuzzFixture.check(causes.size() == 1 && link.isClosed(), "The session did not end exactly once.");
        FuzzFixture.checkCause(causes.getFirst());
        FuzzFixture.check(futures.stream().allMatch(CompletableFuture::isDone), "An operation never ended.");
    }

    /** What an honest start would have set up: arenas and grants both ways, and a request. */
    private void openTheDeeperPaths() {
        connection.trySend(ZEROES, 0, 1500);
        grant();
        request(connection);
        stage.loop.poll();
        link.arrive(Frames.ARENA_WANTED, new byte[0]);
        if (link.directAccess() != null) {
            link.arrive(Frames.KEY, words(1, 0, 0));
            link.arrive(Frames.ARENA, words(16_384, 2, 4096, 1));
        }
        link.arrive(Frames.GRANT, words(1, 1, 4096, RemoteWindow.READ | RemoteWindow.WRITE | RemoteWindow.ATOMIC));
        futures.add(connection.redeem(1).thenAccept(remotes::add));
        stage.loop.poll();
    }

    private static byte[] words(long... words) {
        ByteBuffer body = ByteBuffer.allocate(words.length * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        body.asLongBuffer().put(words);
        return body.array();
    }

    private void act(int choice) {
        switch (choice) {
            case 0, 1 -> connection.trySend(ZEROES, 0, 500L * input.consumeInt(0, 12));
            case 2 -> request(input.consumeBoolean() ? connection : connection.lane("other"));
            case 14 -> sendAsync();
            case 3 -> grant();
            case 4 -> grants.forEach(grant -> futures.add(grant.revoke()));
            case 5 -> futures.add(connection.lookup(0).thenAccept(remotes::add));
            case 6, 7 -> List.copyOf(remotes).forEach(this::use);
            case 8 -> connection.pause();
            case 9 -> connection.resume();
            case 10 -> link.full = true;
            case 11 -> link.makeSpace();
            case 12 -> futures.add(connection.drain());
            case 13 -> connection.close();
            default -> {
                if (!link.isClosed()) {
                    card.completeOne();
                }
            }
        }
    }

    /** Only the node's budget bounds the sends that wait, and the check of the pool is about what a peer can cause. */
    private void sendAsync() {
        if (asyncSends++ < MOST_ASYNC_SENDS) {
            futures.add(connection.lane("other").sendAsync(ZEROES));
        }
    }

    private void request(Lane lane) {
        futures.add(lane.requestAsync(ZEROES.asSlice(0, 8), TIMEOUT).thenAccept(reply -> {
            Fuzz.reach("reply");
            reply.close();
        }));
    }

    private void grant() {
        grants.add(connection.announce(grants.size(), region, 8, 1024, Access.values()));
    }

    private void use(RemoteRegion remote) {
        try (Buffer buffer = region.slice(2048, 8L * input.consumeInt(0, 200))) {
            futures.add(
                    switch (input.consumeInt(0, 3)) {
                        case 0 -> remote.read(0, buffer);
                        case 1 -> remote.write(0, buffer);
                        case 2 -> remote.writeThenSend(0, ZEROES.asSlice(0, 8), buffer);
                        default -> remote.fetchAndAdd(0, 1);
                    });
        }
    }

    @Override
    public void onMessage(Connection from, Message message) {
        Fuzz.reach("message");
        FuzzFixture.check(
                message.toByteArray().length <= FuzzFixture.CONFIG.get(AllSettings.MAX_MESSAGE),
                "It exceeds max-message.");
        if (retained.size() < 8 && input.consumeBoolean()) {
            retained.add(message.retain());
        }
    }

    @Override
    public void onRequest(Connection from, Message request) {
        onMessage(from, request);
        if (input.consumeBoolean()) {
            from.reply(request.requestId(), request.segment());
        }
    }

    @Override
    public void onError(Connection from, Throwable error) {
        thrown = error;
    }

    @Override
    public void onClosed(Connection from, FarwireException cause) {
        causes.add(cause);
    }
}
