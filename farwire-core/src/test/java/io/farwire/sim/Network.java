package io.farwire.sim;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** The switch between the hosts. */
final class Network {
    private static final long RESEND_NANOS = Duration.ofSeconds(1).toNanos();
    private static final int RESENDS = 15;

    final List<SimHost> hosts = new ArrayList<>();
    private final VirtualClock agenda;
    private final SeededRandom dice;

    Network(VirtualClock agenda, SeededRandom dice) {
        this.agenda = agenda;
        this.dice = dice;
    }

    SimHost find(Predicate<SimHost> wanted) {
        for (SimHost host : hosts) {
            if (wanted.test(host)) {
                return host;
            }
        }
        return null;
    }

    /** Whether packets get from one to the other. */
    static boolean joins(SimHost from, SimHost to) {
        if (from.equals(to)) {
            // They never leave the card.
            return from.isPresent();
        }
        return to != null
                && from.sends()
                && from.isOnline()
                && to.isOnline()
                && from.model().speaksTo(to.model());
    }

    /** Carries a message of the connection manager, which sends it again for a while before giving up. */
    void send(SimHost from, SimHost to, Runnable arrived, Runnable lost) {
        agenda.hardware(dice.delay() + dice.delay(), () -> attempt(from, to, arrived, lost, RESENDS));
    }

    private void attempt(SimHost from, SimHost to, Runnable arrived, Runnable lost, int resends) {
        if (joins(from, to)) {
            arrived.run();
        } else if (resends == 0) {
            lost.run();
        } else {
            agenda.hardware(RESEND_NANOS, () -> attempt(from, to, arrived, lost, resends - 1));
        }
    }
}
