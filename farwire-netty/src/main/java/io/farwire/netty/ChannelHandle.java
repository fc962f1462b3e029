package io.farwire.netty;

import io.farwire.spi.IoLoop;
import io.netty.channel.Channel;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoRegistration;

/** A channel's registration with one loop. */
final class ChannelHandle implements IoHandle {
    final FarwireIoHandler handler;
    private final Channel channel;
    private final Runnable service;
    private final IoRegistration registration;
    private final IoLoop events;
    private final IoLoop.Signal signal;
    private boolean queued;
    private boolean left;

    /** On the channel's loop. {@code service} does whatever the channel has waiting. */
    ChannelHandle(Channel channel, Runnable service) {
        this.channel = channel;
        this.service = service;
        this.registration = ((IoEventLoop) channel.eventLoop())
                .register(this)
                .syncUninterruptibly()
                .getNow();
        this.handler = registration.attachment();
        this.events = handler.host.events();
        this.signal = events.newSignal(this::enqueue);
    }

    static boolean isOfferedBy(io.netty.channel.EventLoop loop) {
        return loop instanceof IoEventLoop io && io.isCompatible(ChannelHandle.class);
    }

    /** Has the channel served soon. Any thread. */
    void schedule() {
        if (events.inLoop()) {
            enqueue();
        } else {
            signal.raise();
        }
    }

    private void enqueue() {
        if (!queued) {
            queued = true;
            handler.enqueue(this);
        }
    }

    /** A failure ends this channel, and never the loop. */
    void serve() {
        queued = false;
        try {
            if (!left) {
                service.run();
            }
        } catch (RuntimeException | Error thrown) {
            channel.pipeline().fireExceptionCaught(thrown);
            close();
        }
    }

    void leave() {
        if (!left) {
            left = true;
            handler.leave(this, registration);
        }
    }

    @Override
    public void handle(IoRegistration from, IoEvent event) {
        schedule();
    }

    @Override
    public void close() {
        channel.unsafe().close(channel.unsafe().voidPromise());
    }
}
