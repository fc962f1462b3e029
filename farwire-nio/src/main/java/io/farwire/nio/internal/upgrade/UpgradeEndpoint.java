package io.farwire.nio.internal.upgrade;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.SendResult;
import io.farwire.Transport;
import io.farwire.nio.internal.backend.SideStream;
import io.farwire.nio.internal.backend.UpgradedBackend;
import io.farwire.nio.internal.runtime.ProviderLog;
import io.farwire.nio.internal.selector.LoopMember;
import io.farwire.nio.internal.selector.ProgressThread;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.spi.BufferingHandler;
import io.farwire.spi.StreamConnection;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One end of a side connection. It handles the first message, and once that has proved the pairing, steps aside. */
abstract sealed class UpgradeEndpoint implements BufferingHandler permits ClientUpgrade, ServerUpgrade {
    /** The server's confirmation, if the client may close the Unix socket at which they met. It is zero otherwise. */
    static final byte MAY_CLOSE_BOOTSTRAP = 1;

    final ProviderContext context;
    final ProgressThread progressThread;
    final LoopMember loop;

    private @Nullable StreamConnection connection;
    private @Nullable UpgradedBackend upgraded;

    UpgradeEndpoint(ProviderContext context, Registrations registrations) throws IOException {
        this.context = context;
        this.progressThread = context.progressThread();
        this.loop = progressThread.joinLoop(registrations);
    }

    /** For each message before the upgrade. */
    abstract void onFirstMessage(Message message);

    /** The side connection is no use. It may be called again, but never after an upgrade. */
    abstract void giveUp(String reason);

    final void sendFirstMessage(byte[] bytes) {
        if (Objects.requireNonNull(connection).trySend(MemorySegment.ofArray(bytes)) != SendResult.ACCEPTED) {
            giveUp("The side connection closed.");
        }
    }

    final UpgradedBackend upgrade(SocketChannel tcp) {
        SideStream side = new SideStream(
                progressThread.node.pool(), loop, Objects.requireNonNull(connection), context.config.receiveWindow());
        UpgradedBackend backend = new UpgradedBackend(tcp, loop, side, this instanceof ClientUpgrade, context.log);
        context.opened(backend);
        upgraded = backend;
        loop.forgetHandshakes();
        // If the descriptors are wanted back already, this follows at once.
        loop.onRevoke(backend::downgrade);
        return backend;
    }

    /** Shared memory comes with a socket of its own, so the first one would only take a descriptor. */
    final boolean isBootstrapSpare() {
        return Objects.requireNonNull(connection).transport() == Transport.SHM;
    }

    final boolean isUpgraded() {
        return upgraded != null;
    }

    final void abortConnection() {
        if (connection != null) {
            connection.abort();
        }
    }

    final void abortSide() {
        abortConnection();
        loop.close();
    }

    final byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        progressThread.node.random().nextBytes(bytes);
        return bytes;
    }

    @Override
    public void onStreamOpen(StreamConnection opened) {
        connection = opened;
        if (loop.isClosed()) {
            // The handshake ended before its cancellation ran.
            opened.abort();
        }
    }

    @Override
    public final void onMessage(Connection from, Message message) {
        if (upgraded != null) {
            upgraded.onMessage(message);
        } else {
            onFirstMessage(message);
        }
    }

    @Override
    public final long taken() {
        return upgraded == null ? 0 : upgraded.taken();
    }

    @Override
    public final void onWritable(Connection writable) {
        if (upgraded != null) {
            upgraded.onWritable();
        }
    }

    @Override
    public final void onError(Connection failed, Throwable error) {
        if (upgraded != null) {
            upgraded.onError();
        } else {
            failed.abort();
        }
        ProviderLog.failed("A side connection", error);
    }

    @Override
    public final void onClosed(Connection ended, FarwireException cause) {
        if (upgraded != null) {
            upgraded.onClosed(ended, cause);
        } else {
            giveUp(cause.getMessage());
        }
    }
}
