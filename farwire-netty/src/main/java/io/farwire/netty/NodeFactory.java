package io.farwire.netty;

import io.farwire.Settings;
import io.farwire.internal.node.FarwireNode;
import io.farwire.internal.node.HostedLoop;
import io.farwire.internal.node.RealPlatform;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.util.concurrent.ThreadAwareExecutor;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes handlers that share a node, which is open for as long as any of them is. */
final class NodeFactory implements IoHandlerFactory {
    /** Writes wait in Netty's own queue, where the water marks see them and they have not yet been copied. */
    static final int SEND_QUEUE_BYTES = 64 * 1024;

    private final Config config;
    private @Nullable FarwireNode node;
    private @Nullable ExitHook exitHook;
    private int loops;

    NodeFactory(Settings settings) {
        if (!(settings instanceof Config given)) {
            throw new IllegalArgumentException("Settings must come from Settings.builder().");
        }
        // As with a socket, neither a handler that blocks for long nor one that hoards buffers harms its connection.
        config = given.withDefault(AllSettings.SEND_QUEUE, SEND_QUEUE_BYTES)
                .withDefault(AllSettings.IDLE_TIMEOUT, Duration.ZERO)
                .with(AllSettings.MAX_RETAINED, Long.MAX_VALUE);
    }

    @Override
    public synchronized IoHandler newHandler(ThreadAwareExecutor executor) {
        if (node == null) {
            node = new FarwireNode(config, new RealPlatform(config), FarwireAllocator.INSTANCE.pool);
            exitHook = new ExitHook(config.get(AllSettings.CLOSE_TIMEOUT));
        }
        loops++;
        try {
            HostedLoop host = new HostedLoop(node);
            Objects.requireNonNull(exitHook).add(host);
            return new FarwireIoHandler(this, host, executor);
        } catch (RuntimeException | Error failure) {
            release();
            throw failure;
        }
    }

    @Override
    public boolean isChangingThreadSupported() {
        return true;
    }

    synchronized void loopClosed(HostedLoop host) {
        Objects.requireNonNull(exitHook).remove(host);
        release();
    }

    private void release() {
        if (--loops == 0 && node != null) {
            FarwireNode last = node;
            node = null;
            Objects.requireNonNull(exitHook).cancel();
            last.close();
        }
    }
}
