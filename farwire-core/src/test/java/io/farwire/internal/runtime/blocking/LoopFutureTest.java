package io.farwire.internal.runtime.blocking;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.farwire.Access;
import io.farwire.Connection;
import io.farwire.Grant;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.Node;
import io.farwire.Region;
import io.farwire.SendResult;
import io.farwire.Settings;
import io.farwire.testkit.Await;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The test's thread drives the loop of both ends, so nothing that it waited for could ever happen. */
class LoopFutureTest {
    private static final Handler IGNORE = (_, _) -> {};

    private final Node node = Node.open(Settings.builder().build());
    private final Loop loop = node.newLoop();
    private final Listener listener;
    private final Connection client;

    LoopFutureTest() throws Exception {
        listener = loop.listen("tcp://127.0.0.1:0", _ -> IGNORE);
        client = loop.connect(listener.address().toString(), IGNORE);
    }

    @AfterEach
    void close() {
        loop.close();
        node.close();
    }

    @Test
    void aWaitForAConnectionOrAListenerIsRefused() {
        for (CompletableFuture<?> future : List.of(client.closed(), client.drain(), listener.closed())) {
            assertRefused(future);
            assertRefused(future.thenRun(() -> {}));
        }
    }

    @Test
    void aWaitForARevocationIsRefusedUntilTheLoopHasDoneItsPart() {
        Region region = node.allocateRegion(64);
        Grant toAll = region.announceToAll(1, 0, 64, Access.READ);
        pollUntilDone(client.lookup(1));
        CompletableFuture<Void> revoked = toAll.revoke();
        CompletableFuture<Void> released = region.release();
        assertRefused(revoked);
        assertRefused(released);
        pollUntilDone(revoked);
        assertThat(released.join()).isNull();
    }

    @Test
    void aWaitForARegionIsRefusedWhileASendHoldsIt() {
        Region region = node.allocateRegion(64);
        assertThat(client.trySend(region.slice(0, 64))).isEqualTo(SendResult.ACCEPTED);
        CompletableFuture<Void> released = region.release();
        assertRefused(released);
        pollUntilDone(released);
    }

    @Test
    void aRegionThatNoLoopHoldsMayBeWaitedFor() {
        assertThat(node.allocateRegion(64).release().join()).isNull();
    }

    private void pollUntilDone(CompletableFuture<?> future) {
        Await.until("the future is done", () -> {
            loop.poll(Duration.ofMillis(1));
            return future.isDone();
        });
        assertThat(future).isCompleted();
    }

    private static void assertRefused(CompletableFuture<?> future) {
        assertThatIllegalStateException()
                .isThrownBy(() -> future.get(1, TimeUnit.SECONDS))
                .withMessageContaining("blocks the loop");
    }
}
