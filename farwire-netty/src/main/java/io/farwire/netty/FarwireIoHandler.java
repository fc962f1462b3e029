package io.farwire.netty;

import io.farwire.Settings;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.HostedNode;
import io.farwire.spi.IoLoop;
import io.netty.channel.ChannelException;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoHandle;
import io.netty.util.concurrent.ThreadAwareExecutor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a Netty event loop's own thread poll Farwire. Pass {@link #newFactory()} to a
 * {@link io.netty.channel.MultiThreadIoEventLoopGroup}; the other methods are for Netty to call. The loop also takes Netty's
 * own NIO channels, such as the datagram channel of its DNS resolver.
 */
public final class FarwireIoHandler implements IoHandler {
    /** A loop that has not been polled for this long may have missed its peers' news. */
    private static final long STALE_NANOS = 10_000_000;

    private static final int MAX_CATCH_UP_POLLS = 8;

    final HostedNode node;
    final HostedLoop host;
    private final IoLoop events;
    private final NodeFactory factory;
    private final ThreadAwareExecutor executor;
    private final Set<ChannelHandle> handles = new LinkedHashSet<>();

    /** Farwire's callbacks only fill this. Pipelines run between its iterations, where they may flush, poll or block. */
    private final ArrayDeque<ChannelHandle> ready = new ArrayDeque<>();

    /** The last channel's registration, kept so that Netty does not suspend a loop on which connections linger. */
    private @Nullable IoRegistration lastRegistration;

    /** Null until the first of them registers. */
    private @Nullable NioChannels nio;

    private long polledAt = System.nanoTime();
    private boolean destroyed;

    FarwireIoHandler(NodeFactory factory, HostedNode node, HostedLoop host, ThreadAwareExecutor executor) {
        this.factory = factory;
        this.node = node;
        this.host = host;
        this.events = host.events();
        this.executor = executor;
    }

    /** A factory with the settings found in system properties, the environment and the settings file. */
    public static IoHandlerFactory newFactory() {
        return newFactory(Settings.builder().build());
    }

    /**
     * A factory with these settings. Its loops share one node, which opens with the first of them and closes with the
     * last. Any thread may use it, for any number of groups.
     */
    public static IoHandlerFactory newFactory(Settings settings) {
        return new NodeFactory(settings);
    }

    @Override
    public void initialize() {
        events.takeOver();
    }

    @Override
    public int run(IoHandlerContext context) {
        if (ready.isEmpty() && (nio == null || !nio.isDue()) && context.canBlock()) {
            boolean timed = context.deadlineNanos() != -1;
            if (events.poll(timed ? context.delayNanos(System.nanoTime()) : IoLoop.FOREVER_NANOS) == 0) {
                // A handler may have set it, and it would turn every sleep into a spin.
                var _ = Thread.interrupted();
            }
        } else {
            var _ = events.poll();
        }
        long start = System.nanoTime();
        polledAt = start;
        int served = ready.size();
        for (int i = 0; i < served; i++) {
            ready.remove().serve();
        }
        if (nio != null) {
            served += nio.serve();
        }
        if (lastRegistration != null && (host.isEmpty() || !handles.isEmpty())) {
            dropLastRegistration();
        }
        if (context.shouldReportActiveIoTime()) {
            context.reportActiveIoTime(served == 0 ? 0 : System.nanoTime() - start);
        }
        return served;
    }

    /** Does what a kernel would have done while a handler held the thread: takes credit, and notices a reset. */
    void catchUp() {
        long now = System.nanoTime();
        if (now - polledAt > STALE_NANOS && !destroyed) {
            polledAt = now;
            int polls = 0;
            while (events.poll() > 0 && polls < MAX_CATCH_UP_POLLS) {
                polls++;
            }
        }
    }

    void enqueue(ChannelHandle handle) {
        ready.add(handle);
    }

    void leave(ChannelHandle handle, IoRegistration registration) {
        handles.remove(handle);
        dropLastRegistration();
        if (handles.isEmpty() && !host.isEmpty()) {
            lastRegistration = registration;
        } else {
            registration.cancel();
        }
    }

    private void dropLastRegistration() {
        if (lastRegistration != null) {
            lastRegistration.cancel();
            lastRegistration = null;
        }
    }

    @Override
    public IoRegistration register(IoHandle handle) {
        if (handle instanceof NioIoHandle selectable) {
            return registerNio(selectable);
        }
        if (!(handle instanceof ChannelHandle channel)) {
            throw new IllegalArgumentException(
                    "A Farwire loop takes only Farwire's channels and Netty's NIO channels, not " + handle);
        }
        handles.add(channel);
        return new Registration();
    }

    private IoRegistration registerNio(NioIoHandle handle) {
        try {
            if (nio == null) {
                nio = new NioChannels(events::wakeup);
            }
            return nio.register(handle);
        } catch (IOException failure) {
            throw new ChannelException("Could not register an NIO channel.", failure);
        }
    }

    @Override
    public boolean isCompatible(Class<? extends IoHandle> handleType) {
        return ChannelHandle.class.isAssignableFrom(handleType) || NioIoHandle.class.isAssignableFrom(handleType);
    }

    @Override
    public void wakeup() {
        if (!executor.isExecutorThread(Thread.currentThread())) {
            events.wakeup();
        }
    }

    @Override
    public void prepareToDestroy() {
        List.copyOf(handles).forEach(ChannelHandle::close);
        if (nio != null) {
            nio.closeChannels();
        }
    }

    /** Waits until the peers have what was written, or for {@code close-timeout} without progress. */
    @Override
    public void destroy() {
        if (!destroyed) {
            destroyed = true;
            events.takeOver();
            try {
                if (nio != null) {
                    nio.close();
                }
                host.close();
            } catch (UncheckedIOException lost) {
                Losses.log(
                        "An event loop shut down before its peers had everything.",
                        Stream.concat(Stream.ofNullable(lost.getCause()), Stream.of(lost.getSuppressed())));
            } finally {
                factory.loopClosed(host);
            }
        }
    }

    /** What Netty gets for registering a channel. A channel's calls go to its stream, so there is nothing to submit. */
    private final class Registration implements IoRegistration {
        private volatile boolean valid = true;

        @Override
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Netty's signature.
        public <T> T attachment() {
            return (T) FarwireIoHandler.this;
        }

        @Override
        public long submit(IoOps ops) {
            throw new UnsupportedOperationException("A Farwire loop takes no operations.");
        }

        @Override
        public boolean isValid() {
            return valid;
        }

        @Override
        public boolean cancel() {
            boolean wasValid = valid;
            valid = false;
            return wasValid;
        }
    }
}
