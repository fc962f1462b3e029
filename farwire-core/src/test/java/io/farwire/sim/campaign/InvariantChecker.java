package io.farwire.sim.campaign;

import io.farwire.sim.Simulation;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** Keeps the first broken promise, which the code under test would swallow if it were thrown, and what is still owed. */
final class InvariantChecker {
    /** Something that has to end exactly once. */
    final class Debt {
        private final Object debtor;
        private final String what;

        private Debt(Object debtor, String what) {
            this.debtor = debtor;
            this.what = what;
        }

        void end() {
            if (!debts.remove(this)) {
                object(this + " ended twice, or though it was not accepted");
            }
        }

        @Override
        public String toString() {
            return what + " of " + debtor;
        }
    }

    private final Simulation sim;
    private final Map<String, Long> reached;
    private final boolean tracing;
    private final Set<Debt> debts = new LinkedHashSet<>();
    private AssertionError objection;

    InvariantChecker(Simulation sim, Map<String, Long> reached, boolean tracing) {
        this.sim = sim;
        this.reached = reached;
        this.tracing = tracing;
    }

    Debt owe(Object debtor, String what) {
        var debt = new Debt(debtor, what);
        debts.add(debt);
        trace(debtor, "starts", what);
        return debt;
    }

    Set<Debt> debts() {
        return debts;
    }

    void check(boolean kept, Object who, String otherwise) {
        if (!kept) {
            object(who + " " + otherwise);
        }
    }

    void object(String what) {
        object(what, null);
    }

    void object(String what, Throwable cause) {
        if (objection == null) {
            objection = sim.failure(what + ".");
            objection.initCause(cause);
        }
    }

    boolean hasObjected() {
        return objection != null;
    }

    void throwObjection() {
        if (objection != null) {
            throw objection;
        }
    }

    /** Counts something that the campaign as a whole must not miss. */
    void reach(String what) {
        reach(what, 1);
    }

    void reach(String what, long times) {
        if (times > 0) {
            reached.merge(what, times, Long::sum);
        }
    }

    void trace(Object who, String does, Object what) {
        if (tracing) {
            System.out.printf("%,16d  %s %s %s%n", sim.nanoTime(), who, does, what);
        }
    }
}
