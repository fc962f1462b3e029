package io.farwire.netty;

import io.farwire.spi.Adapters;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoEvent;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoOps;
import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Netty's own NIO channels on one Farwire loop, whose thread alone may use this. The loop polls their selector for as long
 * as that finds work, and then leaves the waiting to a {@link SelectorWatcher}.
 */
final class NioChannels {
    private final Set<Registration> registrations = new LinkedHashSet<>();

    /** Handlers run after the select, since they may cause another and a selector allows one at a time. */
    private final ArrayDeque<Registration> ready = new ArrayDeque<>();

    private final Consumer<SelectionKey> collector = this::collect;
    private final Selector selector;
    private final SelectorWatcher watcher;

    /** @param wakeLoop called from another thread */
    NioChannels(Runnable wakeLoop) throws IOException {
        selector = Selector.open();
        try {
            watcher = new SelectorWatcher(selector, wakeLoop);
        } catch (OutOfMemoryError thrown) {
            selector.close();
            // Netty fails a registration only for an exception.
            throw new IOException("Could not start a thread to watch NIO channels. Check 'ulimit -u'.", thrown);
        }
    }

    IoRegistration register(NioIoHandle handle) throws IOException {
        SelectableChannel channel = handle.selectableChannel();
        if (channel.keyFor(selector) != null) {
            dropCancelledKeys();
        }
        Registration registration = new Registration(handle, channel.register(selector, 0));
        registration.key.attach(registration);
        registrations.add(registration);
        handle.registered();
        return registration;
    }

    /** Until a select drops a cancelled key, its channel can neither register again nor give up its descriptor. */
    private void dropCancelledKeys() throws IOException {
        watcher.stop();
        selector.selectNow(_ -> {});
    }

    /** Whether the loop must call {@link #serve()} before it sleeps. */
    boolean isDue() {
        return !watcher.isWatching();
    }

    /** Runs the channels that are ready, and returns how many there were. */
    int serve() {
        if (!isDue()) {
            return 0;
        }
        try {
            selector.selectNow(collector);
        } catch (IOException failure) {
            closeChannels();
            Adapters.warn("An event loop closed its NIO channels, because their selector failed: " + failure);
        }
        int count = ready.size();
        if (count == 0) {
            watcher.start();
        }
        while (!ready.isEmpty()) {
            ready.remove().serve();
        }
        return count;
    }

    private void collect(SelectionKey key) {
        ready.add((Registration) key.attachment());
    }

    void closeChannels() {
        List.copyOf(registrations).forEach(Registration::close);
    }

    /** Frees the selector and the thread. */
    void close() {
        try {
            selector.close();
        } catch (IOException _) {
            // Its descriptors are gone either way.
        }
        watcher.awaitExit();
    }

    private record Event(NioIoOps ops) implements NioIoEvent {}

    private final class Registration implements IoRegistration {
        private final NioIoHandle handle;
        private final SelectionKey key;
        private Event lastEvent = new Event(NioIoOps.NONE);

        Registration(NioIoHandle handle, SelectionKey key) {
            this.handle = handle;
            this.key = key;
        }

        /** A failure ends this channel, and never the loop. */
        void serve() {
            // An earlier handler of this round may have closed the channel, or moved it to another loop.
            if (!key.isValid()) {
                return;
            }
            try {
                int ops = key.readyOps();
                if (ops != lastEvent.ops().value()) {
                    lastEvent = new Event(NioIoOps.valueOf(ops));
                }
                handle.handle(this, lastEvent);
            } catch (CancelledKeyException _) {
                close();
            } catch (RuntimeException | Error thrown) {
                close();
                Adapters.warn("An event loop closed an NIO channel that failed: " + thrown);
            }
        }

        void close() {
            try {
                handle.close();
            } catch (Exception failure) {
                Adapters.warn("An NIO channel could not be closed: " + failure);
            }
        }

        @Override
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"
        }) // Netty's signature. Its channels expect the key.
        public <T> T attachment() {
            return (T) key;
        }

        @Override
        public long submit(IoOps ops) {
            if (!key.isValid()) {
                return -1;
            }
            int wanted = ((NioIoOps) ops).value();
            if (wanted != key.interestOps()) {
                key.interestOps(wanted);
                watcher.stop();
            }
            return wanted;
        }

        @Override
        public boolean isValid() {
            return key.isValid();
        }

        @Override
        public boolean cancel() {
            if (!registrations.remove(this)) {
                return false;
            }
            key.cancel();
            watcher.stop();
            if (registrations.isEmpty() && selector.isOpen()) {
                try {
                    // Netty may suspend a loop that has no channel, and then nobody would select.
                    dropCancelledKeys();
                } catch (IOException _) {
                    // The next select reports it.
                }
            }
            handle.unregistered();
            return true;
        }
    }
}
