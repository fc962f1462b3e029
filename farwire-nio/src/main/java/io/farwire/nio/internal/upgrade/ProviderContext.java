package io.farwire.nio.internal.upgrade;

import io.farwire.nio.internal.backend.ConnectionLog;
import io.farwire.nio.internal.backend.UpgradedBackend;
import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.nio.internal.runtime.LastHook;
import io.farwire.nio.internal.runtime.Options;
import io.farwire.nio.internal.runtime.ProviderLog;
import io.farwire.nio.internal.selector.ProgressThread;
import io.farwire.nio.internal.selector.SharedPoller;
import io.farwire.spi.SocketSettings;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What a provider's channels share. The node and the progress thread start when a connection first needs them. */
public final class ProviderContext {
    final Options options;
    public final SocketSettings config;
    public final ConnectionLog log;
    public final NegativeCache negativeCache = new NegativeCache(System::nanoTime);
    public final ListenerChecks listenerChecks;
    public final SharedPoller poller;
    public final DescriptorBudget budget;

    private final Set<UpgradedBackend> live = ConcurrentHashMap.newKeySet();
    private volatile @Nullable ProgressThread progressThread;

    public ProviderContext(Options options) throws IOException {
        this.options = options;
        this.config = options.config();
        this.log = new ConnectionLog(options.log(), this::showPlainSocket);
        listenerChecks = new ListenerChecks(config);
        // Now, because it is needed when there are no descriptors left to start it with.
        poller = SharedPoller.start(config);
        budget = poller.budget;
    }

    /**
     * Starts it, the first time.
     *
     * @throws IOException if descriptors have run out
     */
    public synchronized ProgressThread progressThread() throws IOException {
        if (progressThread == null) {
            // As with a socket, no pause of the peer's may cut a downgrade short. The exit applies close-timeout
            // itself.
            progressThread = ProgressThread.start(config.withoutCloseTimeout(), poller);
            LastHook.add(this::finishWriting);
        }
        return progressThread;
    }

    /** No node is started for it: a program that never tries an upgrade has none. */
    private void showPlainSocket(SocketChannel tcp, String reason) {
        ProgressThread started = progressThread;
        if (started != null) {
            started.node.showPlainSocket(tcp, reason);
        }
    }

    void opened(UpgradedBackend backend) {
        live.add(backend);
        var _ = backend.ended.whenComplete((_, _) -> live.remove(backend));
    }

    /**
     * What the kernel does for a process that exits: closes its connections, and delivers what it has written. A peer's
     * provider takes that whether or not its program reads, so only a frozen peer or a dead link makes this give up.
     */
    private void finishWriting() {
        List<UpgradedBackend> backends = List.copyOf(live);
        for (UpgradedBackend backend : backends) {
            try {
                backend.closeAtExit();
            } catch (RuntimeException | Error failure) {
                ProviderLog.failed("Closing a connection at the exit", failure);
            }
        }
        CompletableFuture<Void> all = CompletableFuture.allOf(
                backends.stream().map(backend -> backend.ended).toArray(CompletableFuture<?>[]::new));
        long timeout = config.closeTimeout().toNanos();
        for (long before = -1, now; !all.isDone() && (now = progress(backends)) != before; before = now) {
            all.copy().completeOnTimeout(null, timeout, TimeUnit.NANOSECONDS).join();
        }
    }

    private static long progress(List<UpgradedBackend> backends) {
        return backends.stream().mapToLong(UpgradedBackend::progress).sum();
    }
}
