package io.farwire.internal.runtime.loop;

import io.farwire.spi.IoLoop;

/** An adapter's source, as a loop polls it. */
final class AdapterSource extends Pollable implements IoLoop.Polling {
    private final EventLoop loop;
    private final IoLoop.Source source;

    AdapterSource(EventLoop loop, IoLoop.Source source) {
        this.loop = loop;
        this.source = source;
    }

    @Override
    protected int poll() {
        return source.poll();
    }

    @Override
    protected boolean arm() {
        return source.arm();
    }

    @Override
    public void start() {
        loop.startPolling(this);
    }

    @Override
    public void stop() {
        loop.stopPolling(this);
    }
}
