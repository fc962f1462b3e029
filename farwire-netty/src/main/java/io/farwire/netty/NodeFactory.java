package io.farwire.netty;

import io.farwire.Settings;
import io.farwire.spi.Adapters;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.HostedNode;
import io.farwire.spi.SocketSettings;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.util.concurrent.ThreadAwareExecutor;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes handlers that share a node, which is open for as long as any of them is. */
final class NodeFactory implements IoHandlerFactory {

    private final SocketSettings settings;
    private @Nullable HostedNode node;
    private @Nullable ExitHook exitHook;
    private int loops;

    NodeFactory(Settings given) {
        settings = Adapters.socketSettings(given);
    }

    @Override
    public synchronized IoHandler newHandler(ThreadAwareExecutor executor) {
        if (node == null) {
            node = Adapters.openNode(settings, FarwireAllocator.INSTANCE.pool);
            exitHook = new ExitHook(settings.closeTimeout());
        }
        loops++;
        try {
            HostedLoop host = node.newLoop(false);
            Objects.requireNonNull(exitHook).add(host);
            return new FarwireIoHandler(this, node, host, executor);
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
            HostedNode last = node;
            node = null;
            Objects.requireNonNull(exitHook).cancel();
            last.close();
        }
    }
}
