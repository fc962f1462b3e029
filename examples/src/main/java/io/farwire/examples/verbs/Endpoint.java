package io.farwire.examples.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.farwire.verbs.Access;
import io.farwire.verbs.CmChannel;
import io.farwire.verbs.CmEvent;
import io.farwire.verbs.CmId;
import io.farwire.verbs.CmParameters;
import io.farwire.verbs.CompletionChannel;
import io.farwire.verbs.CompletionQueue;
import io.farwire.verbs.CompletionStatus;
import io.farwire.verbs.Completions;
import io.farwire.verbs.Device;
import io.farwire.verbs.MemoryRegion;
import io.farwire.verbs.ProtectionDomain;
import io.farwire.verbs.QueuePair;
import io.farwire.verbs.ReceiveList;
import io.farwire.verbs.SendList;
import io.farwire.verbs.Verbs;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.Set;

/** One connection through the connection manager, with one request at a time in each direction. */
final class Endpoint implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final Duration RESOLVE_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration PROBE_AFTER = Duration.ofSeconds(5);
    private static final byte[] NO_PRIVATE_DATA = {};
    private static final int MAX_MESSAGE = 64;
    private static final long SEND = 1;
    private static final long RECEIVE = 2;
    private static final long PROBE = 3;

    private final CmChannel events;
    private final CmId id;
    private final Device device;
    private final ProtectionDomain domain;
    private final CompletionChannel wakeUps;
    private final CompletionQueue queue;
    private final QueuePair pair;
    private final MemoryRegion inbox;
    private final SendList sends = new SendList(1, 1, MAX_MESSAGE);
    private final ReceiveList receives = new ReceiveList(1, 1);
    private final Completions completions = new Completions(1);
    private final Deque<byte[]> received = new ArrayDeque<>();
    private boolean sending;
    private boolean ended;
    private boolean mayBeStuck;

    private Endpoint(CmChannel events, CmId id) {
        this.events = events;
        this.id = id;
        device = Verbs.open(id.deviceName());
        domain = device.allocateProtectionDomain();
        wakeUps = device.createCompletionChannel();
        queue = wakeUps.createCompletionQueue(8);
        pair = domain.createQueuePair(id.devicePort(), queue, queue, new QueuePair.Capacity(2, 2, 1, 1, MAX_MESSAGE));
        inbox = domain.allocate(MAX_MESSAGE, Set.of(Access.LOCAL_WRITE));
        mayBeStuck = device.provider().equals("siw");
        // The peer may send the moment it is connected, so the receive goes first.
        receives.receive(0, RECEIVE, inbox.address(), MAX_MESSAGE, inbox.localKey());
        pair.post(receives, 0, 1);
    }

    /** Connects to a listener. */
    static Endpoint connect(CmChannel events, InetSocketAddress server) throws IOException, InterruptedException {
        CmId id = events.createId();
        id.resolveAddress(null, server, RESOLVE_TIMEOUT);
        expect(events, CmEvent.Type.ADDR_RESOLVED);
        id.resolveRoute(RESOLVE_TIMEOUT);
        expect(events, CmEvent.Type.ROUTE_RESOLVED);
        var endpoint = new Endpoint(events, id);
        return endpoint.establish(() -> id.connect(endpoint.pair, CmParameters.DEFAULT, NO_PRIVATE_DATA));
    }

    /** Listens until one client has come, and accepts it. */
    static Endpoint accept(CmChannel events, InetSocketAddress local) throws IOException, InterruptedException {
        try (CmId listener = events.createId()) {
            listener.bind(local);
            listener.listen(1);
            System.out.println("listening on port " + listener.localAddress().getPort());
            CmEvent request = expect(events, CmEvent.Type.CONNECT_REQUEST);
            var parameters = new CmParameters(Math.min(1, request.initiatorDepth()), 1, 6, 6);
            var endpoint = new Endpoint(events, request.id());
            return endpoint.establish(() -> request.id().accept(endpoint.pair, parameters, NO_PRIVATE_DATA));
        }
    }

    private Endpoint establish(Runnable handshake) throws IOException, InterruptedException {
        try {
            handshake.run();
            expect(events, CmEvent.Type.ESTABLISHED);
            return this;
        } catch (IOException | InterruptedException | RuntimeException e) {
            close();
            throw e;
        }
    }

    private static CmEvent expect(CmChannel events, CmEvent.Type type) throws IOException, InterruptedException {
        CmEvent event = events.await(TIMEOUT);
        if (event == null || event.type() != type) {
            throw new IOException("Expected " + type + ", but got " + (event == null ? "nothing in time" : event));
        }
        return event;
    }

    ProtectionDomain domain() {
        return domain;
    }

    void send(byte[] message) throws IOException, InterruptedException {
        sends.send(0, SEND, SendList.SIGNALLED);
        sends.inline(0, MemorySegment.ofArray(message), 0, message.length);
        run();
    }

    void read(MemoryRegion into, int length, long remoteAddress, int remoteKey)
            throws IOException, InterruptedException {
        sends.read(0, SEND, remoteAddress, remoteKey, SendList.SIGNALLED);
        sends.buffer(0, into.address(), length, into.localKey());
        run();
    }

    void write(MemoryRegion from, int length, long remoteAddress, int remoteKey)
            throws IOException, InterruptedException {
        sends.write(0, SEND, remoteAddress, remoteKey, SendList.SIGNALLED);
        sends.buffer(0, from.address(), length, from.localKey());
        run();
    }

    /** The next message, or nothing once the peer has disconnected. */
    Optional<byte[]> receive() throws IOException, InterruptedException {
        while (received.isEmpty() && !ended) {
            awaitCompletion();
        }
        return Optional.ofNullable(received.poll());
    }

    /** The next message, which the peer owes. */
    byte[] receiveAnswer() throws IOException, InterruptedException {
        return receive().orElseThrow(() -> new IOException("The peer disconnected without answering."));
    }

    /** A peer may hang up before it has acknowledged the last request, so a flush is an end and not an error. */
    private void run() throws IOException, InterruptedException {
        pair.post(sends, 0, 1);
        sending = true;
        while (sending && !ended) {
            awaitCompletion();
        }
    }

    private void awaitCompletion() throws IOException, InterruptedException {
        long start = System.nanoTime();
        // A notification covers only what comes later, so arm first and poll second.
        for (queue.arm(); queue.poll(completions) == 0; queue.arm()) {
            if (wakeUps.await(Duration.ofMillis(100)) == null) {
                lookForDisconnect();
            }
            long silence = System.nanoTime() - start;
            if (silence > TIMEOUT.toNanos()) {
                throw new IOException("The peer has gone silent.");
            } else if (mayBeStuck && silence > PROBE_AFTER.toNanos()) {
                probe();
            }
        }
        CompletionStatus status = completions.status(0);
        if (status == CompletionStatus.WR_FLUSH_ERR) {
            ended = true;
        } else if (status != CompletionStatus.SUCCESS) {
            throw new IOException("A request failed with " + status + ": " + status.explanation() + ".");
        } else if (completions.id(0) == RECEIVE) {
            mayBeStuck = false;
            received.add(inbox.segment().asSlice(0, completions.length(0)).toArray(JAVA_BYTE));
            pair.post(receives, 0, 1);
        } else {
            sending = false;
        }
    }

    /**
     * Soft-iWARP's listener answers a connect before it watches the socket, and a first message that arrives in between
     * lies unread until more follows it. An empty READ sends something each way.
     */
    private void probe() {
        mayBeStuck = false;
        sends.read(0, PROBE, 0, 0, 0);
        sends.buffer(0, inbox.address(), 0, inbox.localKey());
        pair.post(sends, 0, 1);
    }

    /** An event loop would wait on both channels' descriptors at once. */
    private void lookForDisconnect() {
        CmEvent event = events.poll();
        if (event != null && event.type() == CmEvent.Type.DISCONNECTED) {
            pair.moveToError();
        }
    }

    /** Closing the device closes all that was made from it, and the id too. */
    @Override
    public void close() {
        try (device) {
            id.disconnect();
        }
    }
}
