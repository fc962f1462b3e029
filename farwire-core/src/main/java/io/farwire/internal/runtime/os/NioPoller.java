package io.farwire.internal.runtime.os;

import io.farwire.internal.runtime.loop.Poller;
import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** Waits with a selector, where native calls are impossible or unwanted. It watches channels, not descriptors. */
final class NioPoller implements Poller {
    private static final int READABLE = SelectionKey.OP_READ | SelectionKey.OP_ACCEPT;
    private static final int WRITABLE = SelectionKey.OP_WRITE | SelectionKey.OP_CONNECT;

    private final Selector selector;
    private final Queue<SelectionKey> ready = new ArrayDeque<>();
    private final Consumer<SelectionKey> collect = ready::add;
    private volatile boolean waiting;

    NioPoller() throws IOException {
        selector = Selector.open();
    }

    @Override
    public int poll(long timeoutNanos) {
        ready.clear();
        select(collect, timeoutNanos);
        int called = 0;
        for (SelectionKey key; (key = ready.poll()) != null; ) {
            if (key.isValid()) {
                int found = key.readyOps();
                ((IntConsumer) key.attachment())
                        .accept(((found & READABLE) != 0 ? IoLoop.IN : 0) | ((found & WRITABLE) != 0 ? IoLoop.OUT : 0));
                called++;
            }
        }
        return called;
    }

    private void select(Consumer<SelectionKey> action, long timeoutNanos) {
        try {
            if (timeoutNanos > 0) {
                waiting = true;
                selector.select(action, Pollers.millis(timeoutNanos));
            } else {
                selector.selectNow(action);
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        } finally {
            waiting = false;
        }
    }

    @Override
    public boolean isWaiting() {
        return waiting;
    }

    @Override
    public void wakeup() {
        selector.wakeup();
    }

    @Override
    public IoLoop.Interest register(SelectableChannel channel, IntConsumer onReady) throws IOException {
        int reading = channel.validOps() & READABLE;

        SelectionKey key = channel.register(selector, reading, onReady);
        return new IoLoop.Interest() {
            @Override
            public void want(int events) {
                if (key.isValid()) {
                    key.interestOps((events & IoLoop.OUT) != 0 ? reading | WRITABLE : reading);
                }
            }

            @Override
            public void close() {
                key.cancel();
                if (reading == SelectionKey.OP_ACCEPT && selector.isOpen()) {
                    // A selector holds the descriptor, and so the port, until it selects, which also uses up a wakeup.
                    select(_ -> {}, 0);
                    wakeup();
                }
            }
        };
    }

    @Override
    public void close() {
        try {
            selector.close();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
