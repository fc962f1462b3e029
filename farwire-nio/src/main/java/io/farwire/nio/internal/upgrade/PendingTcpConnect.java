package io.farwire.nio.internal.upgrade;

import io.farwire.nio.internal.backend.ChannelBackend;
import io.farwire.nio.internal.backend.TcpBackend;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A TCP connect that is under way, with nothing to follow. */
public record PendingTcpConnect(TcpBackend backend) implements PendingConnect {
    @Override
    public @Nullable ChannelBackend finish() throws IOException {
        return backend.tcp().finishConnect() ? backend : null;
    }

    @Override
    public void cancel() throws IOException {
        backend.close();
    }
}
