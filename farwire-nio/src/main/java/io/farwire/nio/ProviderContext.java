package io.farwire.nio;

import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What a provider's channels share. The node and the progress thread start when a connection first needs them. */
final class ProviderContext {
    final Options options;
    final Config config;
    final NegativeCache absences = new NegativeCache(System::nanoTime);
    final ListenerChecks endpointChecks;
    final SharedPoller poller;
    final DescriptorBudget budget;

    private final Set<UpgradedBackend> live = ConcurrentHashMap.newKeySet();
    private @Nullable ProgressThread keeper;

    ProviderContext(Options options) throws IOException {
        this.options = options;
        this.config = options.config();
        endpointChecks = new ListenerChecks(config);
        // Now, because it is needed when there are no descriptors left to start it with.
        poller = SharedPoller.start(config);
        budget = poller.budget;
    }

    /** @throws IOException if descriptors have run out */
    synchronized ProgressThread keeper() throws IOException {
        if (keeper == null) {
            // As with a socket, no pause of the peer's may cut a downgrade short. The exit applies close-timeout
            // itself.
            keeper = ProgressThread.start(config.with(AllSettings.CLOSE_TIMEOUT, Deadlines.FOREVER), budget);
            LastHook.add(this::finishWriting);
        }
        return keeper;
    }

    void opened(UpgradedBackend conduit) {
        live.add(conduit);
        var _ = conduit.ended.whenComplete((_, _) -> live.remove(conduit));
    }

    /**
     * What the kernel does for a process that exits: closes its connections, and delivers what it has written. A peer's
     * provider takes that whether or not its program reads, so only a frozen peer or a dead link makes this give up.
     */
    private void finishWriting() {
        List<UpgradedBackend> conduits = List.copyOf(live);
        for (UpgradedBackend conduit : conduits) {
            try {
                conduit.closeAtExit();
            } catch (RuntimeException | Error failure) {
                ProviderLog.failed("Closing a connection at the exit", failure);
            }
        }
        CompletableFuture<Void> all = CompletableFuture.allOf(
                conduits.stream().map(conduit -> conduit.ended).toArray(CompletableFuture<?>[]::new));
        long timeout = Deadlines.nanos(config.get(AllSettings.CLOSE_TIMEOUT));
        for (long before = -1, now; !all.isDone() && (now = progress(conduits)) != before; before = now) {
            all.copy().completeOnTimeout(null, timeout, TimeUnit.NANOSECONDS).join();
        }
    }

    private static long progress(List<UpgradedBackend> conduits) {
        return conduits.stream().mapToLong(UpgradedBackend::progress).sum();
    }
}
