package io.farwire.nio;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A TCP connect that is under way, with nothing to follow. */
record PendingTcpConnect(TcpBackend conduit) implements PendingConnect {
    @Override
    public @Nullable ChannelBackend finish() throws IOException {
        return conduit.tcp().finishConnect() ? conduit : null;
    }

    @Override
    public void cancel() throws IOException {
        conduit.close();
    }
}
