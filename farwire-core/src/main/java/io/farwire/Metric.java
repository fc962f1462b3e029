package io.farwire;

/** What {@link Stats} reports. More may be added. */
public enum Metric {
    /** Messages, requests and replies accepted for sending. */
    MESSAGES_SUBMITTED(Kind.COUNTER),
    /** Their bytes. */
    BYTES_SUBMITTED(Kind.COUNTER),
    /** Those that the peer has reported as given to its application. It lags by up to a heartbeat. */
    MESSAGES_CONFIRMED(Kind.COUNTER),
    /** Their bytes. */
    BYTES_CONFIRMED(Kind.COUNTER),
    /** Messages, requests and replies given to the application. */
    MESSAGES_RECEIVED(Kind.COUNTER),
    /** Their bytes. */
    BYTES_RECEIVED(Kind.COUNTER),
    /** Messages sent in several frames. */
    PIECED_MESSAGES(Kind.COUNTER),
    /** Messages written into the peer's slots. */
    SLOT_MESSAGES(Kind.COUNTER),
    /** Messages that the peer fetched from where they lay. */
    RENDEZVOUS_MESSAGES(Kind.COUNTER),
    /** Bytes read from peers' regions. */
    REGION_BYTES_READ(Kind.COUNTER),
    /** Bytes written to peers' regions. */
    REGION_BYTES_WRITTEN(Kind.COUNTER),
    /** Bytes of this end's READs and WRITEs that no card could move, so that the loops copied them. */
    REGION_BYTES_IN_FRAMES(Kind.COUNTER),
    /** Payload bytes that Farwire's own code copied. */
    BYTES_COPIED(Kind.COUNTER),
    /** Time spent with something to send and no credit from the peer's application: a slow peer. */
    CREDIT_STALL_NANOS(Kind.COUNTER),
    /** Calls that handed work to the card, the socket or a sleeping peer. */
    POSTS(Kind.COUNTER),
    /** Work requests in those calls, on RDMA. */
    WORK_REQUESTS(Kind.COUNTER),
    /** Completions polled, on RDMA. */
    COMPLETIONS(Kind.COUNTER),
    /** Paths that have joined an open connection: further cards, and replacements. */
    PATHS_ADDED(Kind.COUNTER),
    /** Paths that have failed while their connection went on. */
    PATHS_FAILED(Kind.COUNTER),
    /** Paths that this end dialled with less than their ports' MTU, since the network drops full packets. */
    PATHS_NARROWED(Kind.COUNTER),
    /** Peers that a node's listeners have refused: for their key or certificate, by the acceptor, or at a limit. */
    PEERS_REFUSED(Kind.COUNTER),
    /** Times that a node could not lock memory, since its own limit or the kernel's was reached. */
    REGISTRATIONS_REFUSED(Kind.COUNTER),
    /** Open connections. */
    CONNECTIONS(Kind.LEVEL),
    /** Locked memory, queues included. */
    REGISTERED_BYTES(Kind.LEVEL),
    /** How much a node may lock. It is zero until the node first uses a card, and {@link Long#MAX_VALUE} for no limit. */
    REGISTERED_LIMIT_BYTES(Kind.LEVEL),
    /** What is in use of a node's memory budget. */
    BUDGET_USED_BYTES(Kind.LEVEL),
    /** A node's memory budget, {@code max-memory}. */
    BUDGET_LIMIT_BYTES(Kind.LEVEL),
    /** Native memory in the node's pool and regions. */
    ALLOCATED_BYTES(Kind.LEVEL),
    /** Bytes of received messages that the application holds. */
    RETAINED_BYTES(Kind.LEVEL),
    /** Bytes that have been accepted for sending, and have not left. */
    SEND_QUEUE_BYTES(Kind.LEVEL),
    /** Bytes of frames that have arrived, and wait to be delivered. */
    RECEIVE_QUEUE_BYTES(Kind.LEVEL),
    /** This end's requests that the peer has yet to answer. */
    UNANSWERED_REQUESTS(Kind.LEVEL),
    /** The last heartbeat's round trip, through the fabric and the peer's loop. */
    ROUND_TRIP_NANOS(Kind.WORST),
    /** The age of the oldest unfinished send, request or region operation, as of the last heartbeat. A quiet connection has few of those. */
    OLDEST_PENDING_NANOS(Kind.WORST),
    /** How late the loop ran its last timer: a slow handler. */
    LOOP_LAG_NANOS(Kind.WORST);

    /** How a metric behaves, and how a node combines its connections' values. */
    public enum Kind {
        /** Only grows. A node sums all connections, closed ones too. */
        COUNTER,
        /** Rises and falls. A node sums what is open. */
        LEVEL,
        /** Rises and falls. A node reports the highest. */
        WORST
    }

    private final Kind kind;

    Metric(Kind kind) {
        this.kind = kind;
    }

    /** How this metric behaves. */
    public Kind kind() {
        return kind;
    }
}
