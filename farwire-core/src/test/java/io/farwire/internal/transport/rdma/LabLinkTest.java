package io.farwire.internal.transport.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException.Code;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.transport.rdma.TestFabric.Pair;
import io.farwire.internal.transport.rdma.TestFabric.Porch;
import io.farwire.testkit.Fault;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

@RdmaTest
class LabLinkTest extends RdmaContract {
    @Override
    TestFabric newWorld() {
        return new LabFabric();
    }

    @Test
    @OnlyOn(guest = true)
    void removingTheDeviceBreaksLinksAndEndpointsAndNewOnesWorkWhenItIsBack() throws Exception {
        TestNode client = testFabric.newSide(DEFAULTS);
        TestNode server = testFabric.newSide(DEFAULTS);
        Porch porch = testFabric.listen(server);
        Pair pair = testFabric.connect(client, porch).greet(testFabric);
        TestWindow.random(testFabric, pair.server(), 4096).expose(testFabric, pair.client(), RemoteWindow.READ);

        // Removal may wait for this thread to close what it holds.
        CompletableFuture<Fault> removal = CompletableFuture.supplyAsync(() -> Lab.removeDevice(Lab.device()));
        try {
            testFabric.runUntil(
                    "the breaks",
                    () -> pair.client().isBroken() && pair.server().isBroken() && porch.failure != null);
            assertThat(porch.failure.code()).isEqualTo(Code.LINK_FAILED);
        } finally {
            testFabric.closeLinksAndEndpoints();
            var _ = removal.whenComplete((_, _) -> client.loop.submit(() -> {}));
            testFabric.runUntil("the removal", removal::isDone);
            removal.get().close();
        }
        testFabric.flood(testFabric.connect(client, testFabric.listen(server)), 20);
        testFabric.flood(testFabric.finish(testFabric.beginUpgrade(client, server)), 20);
    }
}
