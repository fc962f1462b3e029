package io.farwire.sim.campaign;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Listener;
import io.farwire.Transport;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.sim.Call;
import io.farwire.sim.Profile;
import io.farwire.sim.Quirk;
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
 * One seed. Two nodes talk through a period of faults and slow readers. Then the faults stop, and all that is owed must
 * happen with no further push. Then everything closes, and nothing may be left.
 */
final class Run {
    private static final Duration FAULT_PERIOD = Duration.ofMillis(50);
    private static final Duration TIMEOUT = Duration.ofMinutes(3);
    private static final int STEPS_TO_CONNECT = 150;
    private static final int STEPS_OF_TRAFFIC = 1000;

    /** Its step counts from the start, or from when the first connection opens. */
    private record PlannedFault(boolean afterOpening, int step, Runnable action) {}

    final Simulation sim;
    final Choices draw;
    final InvariantChecker invariants;
    final Scratch scratch;
    final Sockets sockets;
    final FaultLevel faultLevel;
    final boolean littleLockedMemory;
    final boolean keyed;

    /** Whether an application has aborted a connection, or may have by a short deadline. */
    boolean aborted;

    private final List<SimNode> simNodes = new ArrayList<>();
    private final List<Application> applications = new ArrayList<>();
    private final List<PlannedFault> plannedFaults = new ArrayList<>();
    private final Set<Runnable> putOff = new LinkedHashSet<>();
    private boolean faulty = true;
    private boolean endpointMayBeShut;
    private boolean socketsWereReset;
    private boolean insistsOnRdma;
    private int connecting;
    private int steps;
    private int stepsSinceOpening;

    Run(long seed, Scratch scratch, Map<String, Long> reached, boolean tracing) {
        this.scratch = scratch;
        sim = new Simulation(seed);
        draw = new Choices(sim.random());
        invariants = new InvariantChecker(sim, reached, tracing);
        sockets = new Sockets(sim, draw);
        faultLevel = draw.oneIn(4)
                ? FaultLevel.CALM
                : draw.oneIn(4) ? FaultLevel.FAILING_PATHS : draw.oneOf(List.of(FaultLevel.values()));
        littleLockedMemory = draw.oneIn(8);
        keyed = draw.oneIn(4);
    }

    void play() throws FarwireException {
        invariants.trace("The fault level", "is", faultLevel);
        scratch.reset();
        sim.expectRefusals();
        sim.deliverLate();
        sim.demandIsolation();
        setUp();
        runWithFaults();
        await("what was owed once the faults had stopped", this::isSettled);
        closeEverything();
        applications.forEach(Application::checkNothingWasLost);
        simNodes.forEach(SimNode::checkNothingIsLeft);
        invariants.check(sockets.areAllClosed(), "A socket", "was left open");
        // An end that breaks off takes its keys back at once, under whatever its peer has in flight.
        invariants.check(
                sim.refusals()
                        <= applications.stream()
                                .filter(Application::brokeOff)
                                .mapToLong(application -> application.partner.cardsUsed())
                                .sum(),
                "A card",
                "refused a key of a healthy connection");
        invariants.reach("sleep", sim.sleeps());
        invariants.reach("late packet", sim.latePackets());
        invariants.throwObjection();
        sim.verify();
    }

    /** Only a long fault can keep messages waiting for memory until that is worth a warning, and only a fault can cost a path. */
    void onWarning(LogRecord entry) {
        boolean lasts = faulty && faultLevel.outlastsTimeouts();
        String message = entry.getMessage();
        invariants.trace("Farwire", "logs", message);
        boolean isDue = message.contains("wait for memory")
                ? lasts
                : message.contains("could not be opened to the card")
                        ? littleLockedMemory || faultLevel != FaultLevel.CALM
                        : message.contains("has lost a path")
                                ? mayLosePaths()
                                : message.contains("is on TCP") && mayRefuse();
        if (!isDue) {
            invariants.object("This was logged: " + entry.getMessage(), entry.getThrown());
        }
    }

    boolean isFaulty() {
        return faulty;
    }

    /** Whether an open connection may fail through no application's doing. */
    boolean isHarmful() {
        return faultLevel.breaksConnections() || littleLockedMemory;
    }

    private boolean mayLosePaths() {
        // Some cards take a second to send a lost packet again, which is long enough to count as silence.

        boolean slowToRetry = faultLevel == FaultLevel.BUMPY
                && simNodes.stream()
                        .map(node -> node.host.model())
                        .anyMatch(card -> card.isIwarp() || card.has(Quirk.FIXED_ACK_TIMEOUT));
        return faultLevel == FaultLevel.FAILING_PATHS || slowToRetry || isHarmful() || aborted;
    }

    void onSocketsReset() {
        socketsWereReset = true;
    }

    /** A socket cannot be replaced before its connection has had a card, nor once the listener has gone. */
    boolean mayDieOfReset(Connection connection) {
        return socketsWereReset
                && (endpointMayBeShut
                        || !connection.fallbacks().stream()
                                .allMatch(fallback -> fallback.transport() == Transport.SHM));
    }

    /** With TCP ruled out and no memory left to lock, nothing can replace a path, and so deadlines pass. */
    boolean mayStayWithoutPath() {
        return insistsOnRdma && littleLockedMemory && faultLevel != FaultLevel.CALM;
    }

    /** Whether a connect may fail. */
    boolean mayRefuse() {
        return faultLevel != FaultLevel.CALM || littleLockedMemory || endpointMayBeShut;
    }

    /** Does something after a while, and at the latest when the faults stop. */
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
        // Memory windows have the most states, and only a few profiles have them.
        Profile profile = draw.oneIn(4) ? Profile.CONNECTX : draw.oneOf(List.of(Profile.values()));

        // The connection manager of a simulated machine knows only one card.
        int mostCards = profile.isIwarp() || draw.oneIn(2) ? 1 : 3;
        var server = new SimNode(this, profile, draw.between(1, mostCards));
        var client =
                new SimNode(this, draw.oneIn(2) ? profile : draw.oneOf(profile.peers()), draw.between(1, mostCards));
        simNodes.addAll(List.of(server, client));
        String scheme = faultLevel == FaultLevel.FAILING_PATHS
                ? draw.oneOf(List.of("", "", "rdma://"))
                : draw.oneOf(List.of("rdmacm://", "rdmacm://", "rdmacm://", "rdmacm://", "rdma://", "", "", "tcp://"));
        insistsOnRdma = scheme.equals("rdma://");
        Listener listener = draw.oneOf(server.loops)
                .listen(
                        scheme + server.host.address().getHostAddress() + ":0",
                        peer -> applications.get(peer.greeting()[0]));
        int conversations = draw.oneIn(4) ? draw.between(2, 3) : 1;
        endpointMayBeShut =
                Math.min(server.config.get(AllSettings.MAX_CONNECTIONS), server.config.get(AllSettings.MAX_HANDSHAKES))
                        < conversations;
        for (int number = 0; number < conversations; number++) {
            var caller = new Application(this, client, "client " + number);
            caller.partner = new Application(this, server, "server " + number);
            caller.partner.partner = caller;
            applications.addAll(List.of(caller, caller.partner));
            connecting++;
            sim.after(number == 0 ? 0 : draw.spread(0, 3_000_000), () -> connect(caller, listener, scheme));
        }
        planFaults(listener);
    }

    private void connect(Application caller, Listener listener, String scheme) {
        byte[] greeting = {(byte) applications.indexOf(caller.partner)};
        CompletableFuture<Connection> connected =
                draw.oneOf(caller.simNode.loops).connectAsync(listener.address().toString(), caller, greeting);
        caller.expect("a connect", connected, (connection, failure) -> {
            connecting--;
            if (failure == null) {
                Transport due = scheme.equals("tcp://") ? Transport.TCP : Transport.RDMA;
                invariants.check(
                        connection.transport() == due || (scheme.isEmpty() && mayRefuse()),
                        caller,
                        "is on the wrong transport");
                boolean trusted = simNodes.stream().allMatch(node -> node.config.get(AllSettings.TRUSTED_FABRIC));
                invariants.check(
                        connection.security().isEncrypted() == (keyed && !trusted), caller, "has the wrong protection");
                invariants.reach(connection.security() + " on " + connection.transport());
                invariants.reach(scheme + " to " + connection.transport() + " on " + caller.simNode.host.profile());
            } else if (!mayRefuse() || failure.code() == Code.PROTOCOL || failure.code() == Code.LOCAL_ERROR) {
                invariants.object(caller + " could not connect", failure);
            } else {
                invariants.reach("connect " + failure.code());
            }
        });
    }

    private void planFaults(Listener listener) {
        if (faultLevel.faults.contains(Fault.FAILED_CALL) && draw.oneIn(3)) {
            // Most kinds of call are made only once or twice, and early.
            draw.oneOf(simNodes).host.failCall(draw.oneOf(List.of(Call.values())), draw.spread(1, 3));
        }
        for (int count = faultLevel.faults.isEmpty()
                        ? 0
                        : draw.between(1, faultLevel == FaultLevel.FAILING_PATHS ? 6 : 3);
                count > 0;
                count--) {
            Fault fault = draw.oneOf(faultLevel.faults);
            SimNode victim = draw.oneOf(simNodes);
            plan(() -> {
                invariants.trace(victim, "suffers", fault);
                invariants.reach(fault
                        + (applications.stream().anyMatch(Application::hasTraffic)
                                ? " in traffic"
                                : " outside traffic"));
                fault.strike(victim, draw);
                if (draw.oneIn(3)) {
                    sim.after(draw.spread(1_000, 5_000_000), victim::heal);
                }
            });
        }
        for (Runnable exit :
                List.<Runnable>of(simNodes.getFirst()::leave, simNodes.getLast()::leave, listener::close)) {
            if (draw.oneIn(12)) {
                plan(() -> {
                    endpointMayBeShut = true;
                    exit.run();
                });
            }
        }
        plannedFaults.sort(Comparator.comparing(PlannedFault::afterOpening).thenComparingInt(PlannedFault::step));
    }

    private void plan(Runnable action) {
        plannedFaults.add(
                draw.oneIn(4)
                        ? new PlannedFault(
                                false, draw.below(draw.oneIn(2) ? STEPS_TO_CONNECT : STEPS_TO_CONNECT / 4), action)
                        : new PlannedFault(true, draw.below(draw.spread(50, STEPS_OF_TRAFFIC)), action));
    }

    private void runWithFaults() {
        sim.runUntil(
                this::strikeWhatIsDue, faultLevel == FaultLevel.IMPATIENT ? FAULT_PERIOD.dividedBy(5) : FAULT_PERIOD);
        if (faultLevel == FaultLevel.FAILING_PATHS) {
            sim.runUntil(this::strikeWhatIsDue, Duration.ofMillis(draw.below(1_500)));
        } else if (faultLevel == FaultLevel.HARSH) {
            sim.runUntil(invariants::hasObjected, Duration.ofSeconds(draw.below(30)));
        }
        invariants.throwObjection();
        invariants.trace("The faults", "stop", "");
        faulty = false;
        simNodes.forEach(SimNode::heal);
        List<Runnable> deferredTasks = List.copyOf(putOff);
        putOff.clear();
        deferredTasks.forEach(Runnable::run);
    }

    /** For each step. Returns whether the run has failed. */
    private boolean strikeWhatIsDue() {
        steps++;
        stepsSinceOpening += applications.getFirst().connection == null ? 0 : 1;
        while (!plannedFaults.isEmpty() && isDue(plannedFaults.getFirst())) {
            plannedFaults.removeFirst().action.run();
        }
        return invariants.hasObjected();
    }

    private boolean isDue(PlannedFault planned) {
        return planned.step < (planned.afterOpening ? stepsSinceOpening : steps);
    }

    private boolean isSettled() {
        return connecting == 0
                && invariants.debts().isEmpty()
                && applications.stream().allMatch(Application::isSettled);
    }

    private void closeEverything() {
        if (draw.oneIn(2)) {
            applications.forEach(application -> application.regionUse.endAll());
        }
        for (Application application : applications) {
            if (application.isOpen() && draw.oneIn(3)) {
                application.regionUse.burst();
                application.close();
            }
        }
        endpointMayBeShut = true;
        simNodes.forEach(simNode -> sim.after(draw.gapNanos(), simNode::leave));
        await(
                "the nodes to close",
                () -> simNodes.getFirst().isFreed() && simNodes.getLast().isFreed());
        applications.forEach(application -> application.regionUse.endAll());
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
                            applications.stream().map(Application::describe).toList()));
        }
    }
}
