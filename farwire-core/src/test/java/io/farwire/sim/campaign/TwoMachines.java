package io.farwire.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Acceptor;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Metric;
import io.farwire.PathStats;
import io.farwire.Settings;
import io.farwire.faults.CheckedMix;
import io.farwire.sim.LogWatch;
import io.farwire.sim.Profile;
import io.farwire.sim.Simulation;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** A client and a server on simulated machines, with a key and a trusted fabric. Closing it checks that nothing is left. */
final class TwoMachines implements AutoCloseable {
    final Simulation sim = new Simulation(1);
    final Sockets sockets = new Sockets(sim, new Choices(sim.random()));
    final PlainNode server;
    final PlainNode client;
    final List<String> warnings = new ArrayList<>();

    Listener listener;
    Connection connection;
    private final LogWatch log = new LogWatch(entry -> warnings.add(entry.getMessage()));

    /** @param settings for both ends, as name=value */
    TwoMachines(Profile profile, int cards, String... settings) {
        this(profile, profile, cards, settings);
    }

    TwoMachines(Profile ofServer, Profile ofClient, int cards, String... settings) {
        sim.deliverLate();
        sim.demandIsolation();
        Settings.Builder builder = Settings.builder();
        if (Stream.of(settings).noneMatch(setting -> setting.startsWith("tls."))) {
            builder.key("a key for both ends".getBytes(StandardCharsets.UTF_8)).set("trusted-fabric", "true");
        }
        Stream.of(settings)
                .map(setting -> setting.split("=", 2))
                .forEach(setting -> builder.set(setting[0], setting[1]));
        server = new PlainNode(sim, sockets, sim.addMachine(ofServer, cards), builder);
        client = new PlainNode(sim, sockets, sim.addMachine(ofClient, cards), builder);
    }

    Connection connect(String scheme, Acceptor acceptor, Handler handler) throws FarwireException {
        listener = server.loop.listen(scheme + server.address().getHostAddress() + ":0", acceptor);
        connection = await(client.loop.connectAsync(listener.address().toString(), handler));
        return connection;
    }

    /** Connects, and returns once a mix is running. Its cables are slow, so that a virtual second is cheap. */
    CheckedMix startMix(String scheme) throws FarwireException {
        client.machine.cards().forEach(card -> card.shape(20_000_000));
        sockets.slowDown();
        CheckedMix mix = new CheckedMix(client.node);
        mix.start(connect(scheme, CheckedMix.serve(server.node), mix.handler()));
        sim.runUntil("the mix to run", mix.hasMovedOn());
        return mix;
    }

    /** Checks that all that was sent is answered, and that the connection closes in good order. */
    void finish(CheckedMix mix) {
        sim.runUntil("the mix to end", mix.stop());
        connection.executor().execute(connection::close);
        assertThat(await(connection.closed()).code()).isEqualTo(FarwireException.Code.CLOSED);
    }

    <T> T await(CompletableFuture<T> future) {
        sim.runUntil(future::isDone);
        return future.join();
    }

    Duration timeUntil(BooleanSupplier condition) {
        long start = sim.nanoTime();
        sim.runUntil(condition);
        return Duration.ofNanos(sim.nanoTime() - start);
    }

    /** The devices of the client's paths that are up. */
    List<String> cardsUp() {
        return connection.paths().stream()
                .filter(PathStats::isUp)
                .flatMap(path -> path.device().stream())
                .toList();
    }

    long count(Metric metric) {
        return connection.stats().get(metric);
    }

    @Override
    public void close() {
        try (log) {
            for (PlainNode end : List.of(client, server)) {
                await(end.node.startShutdown(Duration.ofSeconds(1)));
            }
            sim.runFor(Duration.ofSeconds(2));
            sim.verify();
            assertThat(sockets.areAllClosed())
                    .as("whether every socket is closed")
                    .isTrue();
        }
    }
}
