package io.farwire.internal.transport.rdma.device;

import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The connection manager's socket. One thread at a time may drive it, while another polls its channel. Events can
 * arrive during a call, and the id and its queue pair must stay open until it returns.
 */
public interface CmId extends AutoCloseable {
    /** The private data that every fabric carries with a connect, an accept and a reject. */
    int MAX_CONNECT_BYTES = 56;

    int MAX_ACCEPT_BYTES = 196;
    int MAX_REJECT_BYTES = 148;

    /** Binds and listens. The address may be a wildcard, and port 0 picks a free one. */
    void listen(InetSocketAddress address, int backlog);

    /** Ends in ADDRESS_RESOLVED or ADDRESS_ERROR, unless it throws at once. */
    void resolveAddress(@Nullable InetSocketAddress source, InetSocketAddress destination, int timeoutMillis);

    /** Ends in ROUTE_RESOLVED or ROUTE_ERROR. */
    void resolveRoute(int timeoutMillis);

    /**
     * Sets the traffic class, if one is given, and this end's {@link QueuePairRoute#ackTimeout()} and {@link QueuePairRoute#retries()},
     * whatever the peer asks for. Call it before resolving the route, or before accepting.
     */
    void tune(Optional<Integer> trafficClass, int ackTimeout, int retries);

    /** The card, as {@link Fabric#open} gives it, once the address is resolved or a request has come. */
    RdmaDevice card();

    /** The number of the card's port. */
    int port();

    InetSocketAddress localAddress();

    InetSocketAddress remoteAddress();

    /**
     * The id's one queue pair, from a domain and a queue of {@link #card()}. Post receives before connecting. Closing it
     * after a connect or an accept hangs up, and the id is then good only for closing.
     */
    QueuePair newQueuePair(ProtectionDomain domain, CompletionQueue completions, QueuePair.Shape shape);

    /**
     * Ends in ESTABLISHED, REJECTED, UNREACHABLE or CONNECT_ERROR, unless it throws. On Soft-iWARP it blocks for a TCP
     * connect, so use a worker. On iWARP this end must send first.
     */
    void connect(byte[] privateData, int initiatorDepth, int responderDepth, int retries);

    /** Answers a connect request. Ends in ESTABLISHED or a failure; send only after that, or after a receive. */
    void accept(byte[] privateData, int initiatorDepth, int responderDepth);

    void reject(byte[] privateData);

    /** The answer to {@link DeviceEvent.Kind#FIRST_DATA}: brings ESTABLISHED forward. It does not throw. */
    void notifyEstablished();

    /** Flushes the queue pair and tells the peer. It does not throw, even if the id never connected. */
    void disconnect();

    /**
     * Close its queue pair first. A peer that is still connected is disconnected. On iWARP, closing either of the two
     * waits for the answer to an outstanding connect, for up to ten seconds: use a worker then.
     */
    @Override
    void close();
}
