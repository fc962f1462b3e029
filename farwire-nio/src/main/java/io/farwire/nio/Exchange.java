package io.farwire.nio;

import io.farwire.internal.config.Config;
import io.farwire.internal.config.Keys;
import io.farwire.internal.loop.Deadlines;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What a provider's channels share. The node and the keeper's thread start when a connection first needs them. */
final class Exchange {
    final Options options;
    final Config config;
    final Absences absences = new Absences(System::nanoTime);

    private final Set<UpgradedConduit> live = ConcurrentHashMap.newKeySet();
    private @Nullable Keeper keeper;

    Exchange(Options options) {
        this.options = options;
        this.config = options.config();
    }

    /** @throws IOException if descriptors have run out */
    synchronized Keeper keeper() throws IOException {
        if (keeper == null) {
            keeper = Keeper.start(config);
            LastHook.add(this::finishWriting);
        }
        return keeper;
    }

    void opened(UpgradedConduit conduit) {
        live.add(conduit);
        var _ = conduit.ended.whenComplete((_, _) -> live.remove(conduit));
    }

    /** What the kernel does for a process that exits: closes its connections, and delivers what it has written. */
    private void finishWriting() {
        List<UpgradedConduit> conduits = List.copyOf(live);
        conduits.forEach(UpgradedConduit::closeAtExit);
        CompletableFuture.allOf(conduits.stream().map(conduit -> conduit.ended).toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, Deadlines.nanos(config.get(Keys.CLOSE_TIMEOUT)), TimeUnit.NANOSECONDS)
                .join();
    }
}
