package io.farwire.faults;

import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.farwire.Access;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Metric;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.contract.OnEachTransport;
import io.farwire.testkit.Driver;
import io.farwire.testkit.RdmaTest;
import org.junit.jupiter.api.Nested;

/** Races, keys and limits, over {@code rdma://} and {@code rdmacm://}. */
@RdmaTest
class RdmaFaultsTest {
    @Nested
    class Racing extends Races {}

    @Nested
    class Keyed extends SharedKeyContract {}

    @Nested
    class Limited extends Refusals {
        @OnEachTransport
        void lockedMemoryIsBoundedForEachConnectionAndForTheNode() throws Exception {
            serverNode = node("rdma.max-locked=1 MiB", "rdma.max-locked-per-connection=256 KiB");
            Pair pair = pair();
            // With memory windows a region is locked once for the node, and no connection is charged for it.
            int tooMuch = testTransport.isOn(Driver.SIW) ? 300 * KIB : 600 * KIB;
            Region region = serverNode.allocateRegion(tooMuch);
            RemoteRegion remote = await(pair.client()
                    .redeem(pair.server().grant(region, 0, tooMuch, Access.READ).token()));
            await(remote.read(0, closing(clientNode.buffer(KIB))));
            assertThat(metric(pair.client(), Metric.REGION_BYTES_IN_FRAMES)).isEqualTo(KIB);
            assertThat(warnings.take())
                    .singleElement()
                    .asString()
                    .contains("could not be opened to the card", "rdma.max-locked");

            Listener listener = listen(_ -> Handler.blocking());
            FarwireException refusal = catchThrowableOfType(FarwireException.class, () -> {
                for (int count = 0; count < 64; count++) {
                    connect(listener, Handler.blocking());
                }
            });

            assertNames(refusal, "rdma.max-locked");
            assertThat(serverNode.stats().get(Metric.REGISTERED_BYTES)).isBetween(512L * KIB, (long) MIB);
            assertLives(pair);
        }
    }
}
