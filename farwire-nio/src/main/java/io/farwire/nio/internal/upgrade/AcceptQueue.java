package io.farwire.nio.internal.upgrade;

import io.farwire.Transport;
import io.farwire.nio.internal.backend.ChannelBackend;
import io.farwire.nio.internal.backend.TcpBackend;
import io.farwire.nio.internal.runtime.AddressPair;
import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.nio.internal.runtime.ProviderLog;
import io.farwire.nio.internal.selector.KernelSocket;
import io.farwire.nio.internal.selector.PollTarget;
import io.farwire.nio.internal.selector.ProgressThread;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.spi.Adapters;
import io.farwire.spi.HostedNode;
import io.farwire.spi.IoLoop;
import io.farwire.spi.SystemCalls;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The connections of a server with upgrade listeners, from the kernel's backlog to the program's {@code accept}. The progress thread
 * takes announced ones in as they come, since a client's connect must succeed whether or not the program is accepting.
 * Plain ones take no descriptor while they are in the backlog, so all but the next stay there if they can. Any thread.
 */
public final class AcceptQueue implements PollTarget {
    /** Plain connections that were ahead of an announced one hold at most one part in this many of the descriptors. */
    private static final int PLAIN_PARTS = 64;

    private static final int FEWEST_PLAIN_ENTRIES = 2;
    private static final long RETRY_NANOS = 100_000_000;

    /** A connection that the program can accept, with the registrations that its loop knows. */
    public record Entry(ChannelBackend backend, Registrations registrations) {}

    private final ProviderContext context;
    private final ProgressThread progressThread;
    private final ServerSocketChannel tcp;
    private final Registrations registrations;
    private final int capacity;
    private final IoLoop.Signal updateWatch;
    private final IoLoop.Alarm retry;
    private final SystemCalls calls = Adapters.systemCalls();
    private final Queue<Entry> entries = new ArrayDeque<>();
    private final Set<ServerUpgrade> upgrades = new HashSet<>();
    private final Map<AddressPair, ServerUpgrade> expected = new HashMap<>();
    private int plainEntries;
    /** Whether the last accept failed, as when descriptors run out. Only the program's own accept tries again. */
    private boolean failed;

    private boolean closed;
    private volatile boolean ready;
    /** Only the progress thread changes it. */
    private IoLoop.@Nullable Interest watch;

    AcceptQueue(
            ProviderContext context,
            ProgressThread progressThread,
            ServerSocketChannel tcp,
            Registrations registrations) {
        this.context = context;
        this.progressThread = progressThread;
        this.tcp = tcp;
        this.registrations = registrations;
        capacity = context.config.maxHandshakes();
        updateWatch = progressThread.loop.newSignal(this::watchIfWanted);
        retry = progressThread.loop.newAlarm(this::watchIfWanted);
    }

    /** Once the TCP socket listens. */
    void open() {
        updateWatch.raise();
    }

    @Override
    public int events() {
        return ready ? IoLoop.IN : 0;
    }

    /** The next connection, or null. */
    public synchronized @Nullable Entry take() throws IOException {
        try {
            failed = false;
            if (entries.isEmpty()) {
                pullFirst();
            }
            Entry entry = entries.poll();
            if (entry != null && entry.backend instanceof TcpBackend) {
                plainEntries--;
            }
            return entry;
        } finally {
            ready = !entries.isEmpty() || failed;
            watchSoon();
        }
    }

    private void pullFirst() throws IOException {
        try {
            pull();
        } catch (IOException failure) {
            if (entries.isEmpty()) {
                throw failure;
            }
        }
    }

    private boolean hasSpace() {
        return !closed && !failed && entries.size() < capacity && !hasManyPlainEntries();
    }

    private boolean hasManyPlainEntries() {
        return plainEntries >= Math.clamp(context.budget.limit() / PLAIN_PARTS, FEWEST_PLAIN_ENTRIES, 2 * capacity);
    }

    private boolean wantsConnection() {
        return !closed && !failed && (entries.isEmpty() || !expected.isEmpty());
    }

    private void watchSoon() {
        if (watch == null && wantsConnection()) {
            updateWatch.raise();
        }
    }

    private synchronized void watchIfWanted() {
        if (wantsConnection() && watch == null) {
            // If the kernel refuses the watch, the timer is left running.
            retry.start(RETRY_NANOS);
            try {
                watch = progressThread.loop.register(KernelSocket.of(tcp).descriptor(), IoLoop.IN, _ -> onReadable());
                retry.cancel();
            } catch (IOException refused) {
                ProviderLog.failed("Watching a server's socket", refused);
            }
        } else if (!wantsConnection() && watch != null) {
            watch.close();
            watch = null;
        }
    }

    private synchronized void onReadable() {
        pullQuietly();
        watchIfWanted();
    }

    private void pullQuietly() {
        try {
            pull();
        } catch (IOException _) {
            // The program's accept meets the same failure, if it lasts.
        }
    }

    private void pull() throws IOException {
        try {
            for (SocketChannel accepted; wantsConnection() && (accepted = tcp.accept()) != null; ) {
                route(accepted);
                if (hasManyPlainEntries()) {
                    refuseExpected("The server has not been accepting its connections.");
                }
            }
        } catch (IOException failure) {
            failed = true;
            announce();
            refuseExpected(DescriptorBudget.SHORTAGE);
            throw failure;
        }
    }

    private void route(SocketChannel accepted) throws IOException {
        try {
            accepted.configureBlocking(false);
            context.budget.noteOpened(KernelSocket.of(accepted).descriptor());
            ServerUpgrade upgrade = expected.isEmpty() ? null : expected.remove(AddressPair.of(accepted));
            if (upgrade != null && !SynMark.isOn(accepted, calls)) {
                upgrade.refuse("The connection that was announced is a plain one.");
                upgrade = null;
            }
            if (upgrade == null || !upgrade.attach(accepted)) {
                enqueuePlain(accepted, "The client is plain, or its own log says why not.");
            }
        } catch (IOException | RuntimeException | Error failure) {
            // The client must not be left with a connection that nobody has.
            try (accepted) {
                accepted.setOption(StandardSocketOptions.SO_LINGER, 0);
            }
            throw failure;
        }
    }

    /** Their clients go on over TCP, and wait in the backlog as any other does. */
    private void refuseExpected(String reason) {
        expected.values().forEach(upgrade -> upgrade.refuse(reason));
        expected.clear();
    }

    /** For the progress thread. */
    synchronized void onArrival(HostedNode.PendingConnection arrival, Transport transport, int failoverPort) {
        boolean admitted = false;
        try {
            if (hasSpace() && upgrades.size() < capacity) {
                ServerUpgrade upgrade = new ServerUpgrade(context, this, transport);
                upgrade.admit(arrival, failoverPort);
                admitted = true;
                upgrades.add(upgrade);
            }
        } catch (IOException _) {
            // There are no descriptors for it, so its client stays on TCP.
        } finally {
            if (!admitted) {
                arrival.discard();
            }
        }
    }

    /** A later announcement replaces an earlier one, whose client has let go of the port. */
    synchronized boolean expect(AddressPair ends, ServerUpgrade upgrade) {
        if (!hasSpace()) {
            return false;
        }
        ServerUpgrade earlier = expected.put(ends, upgrade);
        if (earlier != null) {
            earlier.refuse("Another client announced the same connection.");
        }
        watchSoon();
        return true;
    }

    /** For an upgrade whose client says that it has connected. Refuses it unless that connection has come here. */
    synchronized void checkArrived(AddressPair ends, ServerUpgrade upgrade) {
        pullQuietly();
        if (expected.remove(ends, upgrade)) {
            upgrade.refuse("The client's TCP connection went to another socket.");
        }
    }

    synchronized void remove(ServerUpgrade upgrade, @Nullable AddressPair ends) {
        upgrades.remove(upgrade);
        expected.remove(ends, upgrade);
    }

    void enqueuePlain(SocketChannel accepted, String reason) {
        enqueue(new TcpBackend(accepted, reason, null), new Registrations());
    }

    synchronized void enqueue(ChannelBackend backend, Registrations its) {
        if (closed) {
            // Not here, where the backend's own loop may be in the middle of an iteration.
            var _ = progressThread.loop.submit(backend::reset);
        } else {
            entries.add(new Entry(backend, its));
            plainEntries += backend instanceof TcpBackend ? 1 : 0;
            announce();
        }
    }

    private void announce() {
        ready = true;
        registrations.wakeInterested();
    }

    /** For the progress thread, before the TCP socket is closed. */
    void close() {
        List<Entry> unaccepted;
        synchronized (this) {
            closed = true;
            retry.cancel();
            watchIfWanted();
            upgrades.forEach(upgrade -> upgrade.refuse("The server has closed."));
            unaccepted = List.copyOf(entries);
            entries.clear();
        }
        unaccepted.forEach(entry -> entry.backend.reset());
    }
}
