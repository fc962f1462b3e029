package io.farwire.internal.transport.tcp;

import io.farwire.spi.TcpOptions;
import java.io.IOException;

/** A socket that options can control until it closes, so that none of them reaches its descriptor's next owner. */
abstract class ConfigurableSocket {
    private Runnable detach = () -> {};

    abstract TcpOptions.Target target();

    abstract void closeDescriptor();

    /** At most once. */
    public final void configure(TcpOptions options) throws IOException {
        detach = options.attach(target());
    }

    public final void close() {
        detach.run();
        closeDescriptor();
    }
}
