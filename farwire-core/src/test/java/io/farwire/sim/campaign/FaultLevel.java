package io.farwire.sim.campaign;

import java.util.List;

/** What a run has to put up with. The kinder it is, the more is demanded. */
enum FaultLevel {
    /** No fault. Nothing may fail. */
    CALM(List.of()),
    /** Short faults, which no open connection may fail from. */
    BUMPY(List.of(Fault.SHORT_FREEZE, Fault.CUT_LINK, Fault.PORT_DOWN)),
    /** Faults of cards and sockets, one after another, which a connection with paths must outlive. */
    FAILING_PATHS(List.of(
            Fault.SHORT_FREEZE,
            Fault.CUT_LINK,
            Fault.CUT_ONE_WAY,
            Fault.PORT_DOWN,
            Fault.CUT_SOCKETS,
            Fault.RESET_SOCKETS,
            Fault.BROKEN_QUEUE_PAIR,
            Fault.BROKEN_QUEUE_PAIR,
            Fault.BROKEN_QUEUE_PAIR,
            Fault.REMOVED_DEVICE)),
    /** Faults that a card or the allocator reports, so that both ends must learn of them with no heartbeat. */
    ROUGH(List.of(
            Fault.SHORT_FREEZE,
            Fault.FAILED_CALL,
            Fault.FAILED_CALL,
            Fault.FAILED_CALL,
            Fault.FAILED_ALLOCATION,
            Fault.FAILED_ALLOCATION,
            Fault.BROKEN_QUEUE_PAIR,
            Fault.REMOVED_DEVICE)),
    /** Any fault, for up to half a minute, and the default deadlines. */
    HARSH(List.of(Fault.values())),
    /** Deadlines so short that they pass in the middle of traffic. */
    IMPATIENT(List.of(Fault.SHORT_FREEZE, Fault.CUT_LINK, Fault.KILL));

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    final List<Fault> faults;

    FaultLevel(List<Fault> faults) {
        this.faults = faults;
    }

    boolean outlastsTimeouts() {
        return this == HARSH || this == IMPATIENT;
    }

    boolean breaksConnections() {
        return this != CALM && this != BUMPY && this != FAILING_PATHS;
    }
}
