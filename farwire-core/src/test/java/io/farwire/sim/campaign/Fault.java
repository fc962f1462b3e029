package io.farwire.sim.campaign;

import io.farwire.sim.Call;
import io.farwire.sim.SimHost;
import java.time.Duration;
import java.util.List;

/** What can befall a node, at any step. */
enum Fault {
    SHORT_FREEZE,
    LONG_FREEZE,
    CUT_LINK,
    CUT_ONE_WAY,
    PORT_DOWN,
    CUT_SOCKETS,
    RESET_SOCKETS,
    FAILED_CALL,
    FAILED_ALLOCATION,
    BROKEN_QUEUE_PAIR,
    REMOVED_DEVICE,
    KILL;

    private static final List<Call> DATA_PATH = List.of(Call.POST, Call.POST_RECEIVES, Call.REGISTER, Call.NEW_WINDOW);

    void strike(SimNode victim, Choices draw) {
        SimHost host = draw.oneOf(victim.machine.cards());
        switch (this) {
            case SHORT_FREEZE -> victim.freeze(Duration.ofNanos(draw.spread(10_000, 20_000_000)));
            case LONG_FREEZE -> victim.freeze(Duration.ofMillis(draw.between(1_000, 30_000)));
            case CUT_LINK -> host.cutLink();
            case CUT_ONE_WAY -> host.cutOutbound();
            case CUT_SOCKETS -> victim.cutSockets();
            case RESET_SOCKETS -> victim.resetSockets();
            case PORT_DOWN -> host.takePortDown();
            case FAILED_CALL ->
                host.failCall(draw.oneOf(draw.oneIn(2) ? DATA_PATH : List.of(Call.values())), draw.spread(1, 4));
            case FAILED_ALLOCATION -> victim.failAllocation(draw.spread(1, 12));
            case BROKEN_QUEUE_PAIR -> host.breakQueuePair();
            case REMOVED_DEVICE -> host.removeDevice();
            case KILL -> victim.kill();
        }
    }
}
