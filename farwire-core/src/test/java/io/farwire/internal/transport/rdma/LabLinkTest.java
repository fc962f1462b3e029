package io.farwire.internal.transport.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException.Code;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.transport.Transfer.Kind;
import io.farwire.internal.transport.rdma.TestFabric.Pair;
import io.farwire.internal.transport.rdma.TestFabric.Porch;
import io.farwire.testkit.Fault;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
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
    void aMappedFileCanBeReadByThePeerButNotWritten() throws Exception {
        Path path = Files.write(Files.createTempFile(Lab.guestDisk(), "mapped", ""), new byte[8192]);
        try (Arena arena = Arena.ofShared();
                FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE);
                TestFabric own = newWorld()) {
            Pair pair = own.connect(DEFAULTS, DEFAULTS).greet(own);
            MemorySegment mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, 8192, arena);
            TestWindow mapped = TestWindow.borrowed(pair.server(), mapping.fill((byte) 5));
            assertThat(mapped.slice(0, 100).expose(own, pair.client(), RemoteWindow.WRITE).refusal)
                    .hasMessageContaining("Linux refuses to pin a disk-backed mapping for writing");
            TestWindow sink = TestWindow.random(own, pair.client(), 8192);
            RecordedTransfer.of(own, Kind.READ, mapped.expose(own, pair.client(), RemoteWindow.READ), sink)
                    .run(own, pair.client());
            assertThat(sink.bytes()).containsOnly(5);
        } finally {
            Files.delete(path);
        }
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
            removal.get().close();
        }
        testFabric.flood(testFabric.connect(client, testFabric.listen(server)), 20);
        testFabric.flood(testFabric.finish(testFabric.beginUpgrade(client, server)), 20);
    }
}
