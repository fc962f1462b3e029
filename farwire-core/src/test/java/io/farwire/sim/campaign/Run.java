package io.farwire.sim.campaign;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Listener;
import io.farwire.Transport;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.sim.Call;
import io.farwire.sim.Profile;
import io.farwire.sim.Scratch;
import io.farwire.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.logging.LogRecord;

/**
 * One seed. Two nodes talk through a storm of faults and slow readers. Then the storm ends, and all that is owed must
 * happen with no further push. Then everything closes, and nothing may be left.
 */
final class Run {
    private static final Duration STORM = Duration.ofMillis(50);
    private static final Duration TIMEOUT = Duration.ofMinutes(3);
    private static final int STEPS_TO_CONNECT = 150;
    private static final int STEPS_OF_TRAFFIC = 1000;

    /** Its step counts from the start, or from when the first connection opens. */
    private record Blow(boolean afterOpening, int step, Runnable action) {}

    final Simulation sim;
    final Choices draw;
    final InvariantChecker invariants;
    final Scratch scratch;
    final Sockets sockets;
    final FaultLevel weather;
    final boolean littleLockedMemory;

    /** Whether an application has aborted a connection, or may have by a short deadline. */
    boolean aborted;

    private final List<SimNode> members = new ArrayList<>();
    private final List<Application> parties = new ArrayList<>();
    private final List<Blow> blows = new ArrayList<>();
    private final Set<Runnable> putOff = new LinkedHashSet<>();
    private boolean stormy = true;
    private boolean endpointMayBeShut;
    private int connecting;
    private int steps;
    private int stepsSinceOpening;

    Run(long seed, Scratch scratch, Map<String, Long> reached, boolean tracing) {
        this.scratch = scratch;
        sim = new Simulation(seed);
        draw = new Choices(sim.random());
        invariants = new InvariantChecker(sim, reached, tracing);
        sockets = new Sockets(sim, draw);
        weather = draw.oneIn(4) ? FaultLevel.CALM : draw.oneOf(List.of(FaultLevel.values()));
        littleLockedMemory = draw.oneIn(8);
    }

    void play() throws FarwireException {
        invariants.trace("The weather", "is", weather);
        scratch.reset();
        sim.expectRefusals();
        setUp();
        weatherTheStorm();
        await("what was owed once the faults had stopped", this::isSettled);
        closeEverything();
        parties.forEach(Application::checkNothingWasLost);
        members.forEach(SimNode::checkNothingIsLeft);
        invariants.check(sockets.areAllClosed(), "A socket", "was left open");
        // An end that breaks off takes its keys back at once, under whatever its peer has in flight.
        invariants.check(
                sim.refusals() <= parties.stream().filter(Application::brokeOff).count(),
                "A card",
                "refused a key of a healthy connection");
        invariants.reach("sleep", sim.sleeps());
        invariants.throwObjection();
        sim.verify();
    }

    /** Only a storm that lasts can keep messages waiting for memory until that is worth a warning. */
    void onWarning(LogRecord entry) {
        boolean lasts = stormy && weather.outlastsTimeouts();
        if (!lasts || !entry.getMessage().contains("wait for memory")) {
            invariants.object("This was logged: " + entry.getMessage(), entry.getThrown());
        }
    }

    boolean isStormy() {
        return stormy;
    }

    /** Whether an open connection may fail through no application's doing. */
    boolean isHarmful() {
        return weather.breaksConnections() || littleLockedMemory;
    }

    /** Whether a connect may fail. */
    boolean mayRefuse() {
        return weather != FaultLevel.CALM || littleLockedMemory || endpointMayBeShut;
    }

    /** Does something after a while, and at the latest when the storm ends. */
    void putOff(Runnable deferred) {
        putOff.add(deferred);
        if (!draw.oneIn(8)) {
            sim.after(draw.spread(100, 1_000_000), () -> {
                if (putOff.remove(deferred)) {
                    deferred.run();
                }
            });
        }
    }

    private void setUp() throws FarwireException {
        Profile profile = draw.oneOf(List.of(Profile.values()));
        List<Profile> roce = List.of(Profile.CONNECTX, Profile.TINY, Profile.SOFT_ROCE);
        var server = new SimNode(this, profile);
        var client = new SimNode(this, roce.contains(profile) ? draw.oneOf(roce) : profile);
        members.addAll(List.of(server, client));
        String scheme =
                draw.oneOf(List.of("rdmacm://", "rdmacm://", "rdmacm://", "rdmacm://", "rdma://", "", "", "tcp://"));
        Listener listener = draw.oneOf(server.loops)
                .listen(
                        scheme + server.host.address().getHostAddress() + ":0",
                        peer -> parties.get(peer.greeting()[0]));
        int conversations = draw.oneIn(4) ? draw.between(2, 3) : 1;
        endpointMayBeShut =
                Math.min(server.config.get(AllSettings.MAX_CONNECTIONS), server.config.get(AllSettings.MAX_HANDSHAKES))
                        < conversations;
        for (int number = 0; number < conversations; number++) {
            var caller = new Application(this, client, "client " + number);
            caller.partner = new Application(this, server, "server " + number);
            caller.partner.partner = caller;
            parties.addAll(List.of(caller, caller.partner));
            connecting++;
            sim.after(number == 0 ? 0 : draw.spread(0, 3_000_000), () -> connect(caller, listener, scheme));
        }
        planBlows(listener);
    }

    private void connect(Application caller, Listener listener, String scheme) {
        byte[] greeting = {(byte) parties.indexOf(caller.partner)};
        CompletableFuture<Connection> connected =
                draw.oneOf(caller.member.loops).connectAsync(listener.address().toString(), caller, greeting);
        caller.expect("a connect", connected, (connection, failure) -> {
            connecting--;
            if (failure == null) {
                Transport due = scheme.equals("tcp://") ? Transport.TCP : Transport.RDMA;
                invariants.check(
                        connection.transport() == due || (scheme.isEmpty() && mayRefuse()),
                        caller,
                        "is on the wrong transport");
                invariants.reach(scheme + " to " + connection.transport() + " on " + caller.member.host.profile());
            } else if (!mayRefuse() || failure.code() == Code.PROTOCOL || failure.code() == Code.LOCAL_ERROR) {
                invariants.object(caller + " could not connect", failure);
            } else {
                invariants.reach("connect " + failure.code());
            }
        });
    }

    private void planBlows(Listener listener) {
        if (weather.faults.contains(Fault.FAILED_CALL) && draw.oneIn(3)) {
            // Most kinds of call are made only once or twice, and early.
            draw.oneOf(members).host.failCall(draw.oneOf(List.of(Call.values())), draw.spread(1, 3));
        }
        for (int count = weather.faults.isEmpty() ? 0 : draw.between(1, 3); count > 0; count--) {
            Fault fault = draw.oneOf(weather.faults);
            SimNode victim = draw.oneOf(members);
            plan(() -> {
                invariants.trace(victim, "suffers", fault);
                invariants.reach(fault
                        + (parties.stream().anyMatch(Application::hasTraffic) ? " in traffic" : " outside traffic"));
                fault.strike(victim, draw);
                if (draw.oneIn(3)) {
                    sim.after(draw.spread(1_000, 5_000_000), victim::heal);
                }
            });
        }
        for (Runnable exit : List.<Runnable>of(members.getFirst()::leave, members.getLast()::leave, listener::close)) {
            if (draw.oneIn(12)) {
                plan(() -> {
                    endpointMayBeShut = true;
                    exit.run();
                });
            }
        }
        blows.sort(Comparator.comparing(Blow::afterOpening).thenComparingInt(Blow::step));
    }

    private void plan(Runnable action) {
        blows.add(
                draw.oneIn(4)
                        ? new Blow(false, draw.below(draw.oneIn(2) ? STEPS_TO_CONNECT : STEPS_TO_CONNECT / 4), action)
                        : new Blow(true, draw.below(draw.spread(50, STEPS_OF_TRAFFIC)), action));
    }

    private void weatherTheStorm() {
        sim.runUntil(
                () -> {
                    steps++;
                    stepsSinceOpening += parties.getFirst().connection == null ? 0 : 1;
                    while (!blows.isEmpty() && isDue(blows.getFirst())) {
                        blows.removeFirst().action.run();
                    }
                    return invariants.hasObjected();
                },
                weather == FaultLevel.IMPATIENT ? STORM.dividedBy(5) : STORM);
        if (weather == FaultLevel.HARSH) {
            sim.runUntil(invariants::hasObjected, Duration.ofSeconds(draw.below(30)));
        }
        invariants.throwObjection();
        invariants.trace("The storm", "ends", "");
        stormy = false;
        members.forEach(SimNode::heal);
        List<Runnable> deferredTasks = List.copyOf(putOff);
        putOff.clear();
        deferredTasks.forEach(Runnable::run);
    }

    private boolean isDue(Blow blow) {
        return blow.step < (blow.afterOpening ? stepsSinceOpening : steps);
    }

    private boolean isSettled() {
        return connecting == 0
                && invariants.debts().isEmpty()
                && parties.stream().allMatch(Application::isSettled);
    }

    private void closeEverything() {
        if (draw.oneIn(2)) {
            parties.forEach(party -> party.leasing.endAll());
        }
        for (Application party : parties) {
            if (party.isOpen() && draw.oneIn(3)) {
                party.leasing.burst();
                party.close();
            }
        }
        endpointMayBeShut = true;
        members.forEach(member -> sim.after(draw.gapNanos(), member::leave));
        await(
                "the nodes to close",
                () -> members.getFirst().isFreed() && members.getLast().isFreed());
        parties.forEach(party -> party.leasing.endAll());
        // Workers may still be finishing, and nothing else may happen.
        sim.runFor(TIMEOUT);
        await("the last operations", this::isSettled);
    }

    private void await(String what, BooleanSupplier condition) {
        boolean came = sim.runUntil(() -> invariants.hasObjected() || condition.getAsBoolean(), TIMEOUT);
        invariants.throwObjection();
        if (!came) {
            throw sim.failure("Waited in vain for %s. Unfinished: %s. %s."
                    .formatted(
                            what,
                            invariants.debts(),
                            parties.stream().map(Application::describe).toList()));
        }
    }
}
