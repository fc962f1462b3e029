package io.farwire;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Something that listens and connects: a {@link Node}, which spreads connections over its own threads, or a
 * {@link Loop}, which keeps them on the caller's. Any thread may call these methods.
 *
 * <p>See {@link Address} for the forms of address. A malformed one throws {@link IllegalArgumentException}.
 */
public interface Endpoint {
    /** Listens, and asks {@code acceptor} about each peer. */
    Listener listen(String address, Acceptor acceptor) throws FarwireException;

    /** Listens in the blocking style: take each connection with {@link Listener#accept()}. */
    default Listener listen(String address) throws FarwireException {
        return listen(address, _ -> Handler.blocking());
    }

    /**
     * Starts to connect. The result fails with a {@link FarwireException}, at the latest after the
     * {@code connect-timeout} setting. Cancelling it abandons the attempt.
     *
     * @param greeting up to 256 bytes for the listener's {@link Acceptor}
     */
    CompletableFuture<Connection> connectAsync(String address, Handler handler, byte[] greeting);

    /** Starts to connect, with no greeting. */
    default CompletableFuture<Connection> connectAsync(String address, Handler handler) {
        return connectAsync(address, handler, new byte[0]);
    }

    /** Connects and waits. On a {@link Loop} that no other thread owns, it polls meanwhile, and so owns it. */
    Connection connect(String address, Handler handler, byte[] greeting) throws FarwireException, InterruptedException;

    /** Connects with no greeting, and waits. */
    default Connection connect(String address, Handler handler) throws FarwireException, InterruptedException {
        return connect(address, handler, new byte[0]);
    }

    /** Connects in the blocking style: take messages with {@link Connection#receive()}. */
    default Connection connect(String address) throws FarwireException, InterruptedException {
        return connect(address, Handler.blocking());
    }

    /** As {@link #connect(String, Handler)}, to an address such as a listener's. */
    default Connection connect(Address address, Handler handler) throws FarwireException, InterruptedException {
        return connect(address.toString(), handler);
    }

    /** As {@link #connect(String)}, to an address such as a listener's. */
    default Connection connect(Address address) throws FarwireException, InterruptedException {
        return connect(address.toString());
    }

    /** As {@link #connect(String, Handler, byte[])}, to an address such as a listener's. */
    default Connection connect(Address address, Handler handler, byte[] greeting)
            throws FarwireException, InterruptedException {
        return connect(address.toString(), handler, greeting);
    }

    /** As {@link #connectAsync(String, Handler, byte[])}, to an address such as a listener's. */
    default CompletableFuture<Connection> connectAsync(Address address, Handler handler, byte[] greeting) {
        return connectAsync(address.toString(), handler, greeting);
    }

    /** As {@link #connectAsync(String, Handler)}, to an address such as a listener's. */
    default CompletableFuture<Connection> connectAsync(Address address, Handler handler) {
        return connectAsync(address.toString(), handler);
    }

    /** As {@link #listen(String, Acceptor)}. */
    default Listener listen(Address address, Acceptor acceptor) throws FarwireException {
        return listen(address.toString(), acceptor);
    }

    /** As {@link #listen(String)}. */
    default Listener listen(Address address) throws FarwireException {
        return listen(address.toString());
    }

    /** Makes a client that reconnects, for a service that is at any of these addresses. It does not connect yet. */
    default Client client(String... addresses) {
        return client(Stream.of(addresses).map(Address::parse).toList());
    }

    /** As {@link #client(String...)}. */
    default Client client(List<Address> addresses) {
        return client(
                addresses,
                (_, _) -> {
                    throw new IllegalStateException("The server sent a plain message, and this client has no handler.");
                },
                new byte[0]);
    }

    /**
     * As {@link #client(String...)}, with what each of its connections is given.
     *
     * @param handler not {@link Handler#blocking()}
     */
    Client client(List<Address> addresses, Handler handler, byte[] greeting);
}
