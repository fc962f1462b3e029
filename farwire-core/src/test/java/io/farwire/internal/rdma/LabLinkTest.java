package io.farwire.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException.Code;
import io.farwire.internal.link.Exposure;
import io.farwire.internal.link.Transfer.Kind;
import io.farwire.internal.rdma.World.Pair;
import io.farwire.internal.rdma.World.Porch;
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
    World newWorld() {
        return new LabWorld();
    }

    @Test
    @OnlyOn(guest = true)
    void aMappedFileCanBeReadByThePeerButNotWritten() throws Exception {
        Path path = Files.write(Files.createTempFile(Lab.guestDisk(), "mapped", ""), new byte[8192]);
        try (Arena arena = Arena.ofShared();
                FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE);
                World own = newWorld()) {
            Pair pair = own.connect(DEFAULTS, DEFAULTS).greet(own);
            MemorySegment mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, 8192, arena);
            Range mapped = Range.borrowed(pair.server(), mapping.fill((byte) 5));
            assertThat(mapped.slice(0, 100).expose(own, pair.client(), Exposure.WRITE).refusal)
                    .hasMessageContaining("Linux refuses to pin a disk-backed mapping for writing");
            Range sink = Range.random(own, pair.client(), 8192);
            Move.of(own, Kind.READ, mapped.expose(own, pair.client(), Exposure.READ), sink)
                    .run(own, pair.client());
            assertThat(sink.bytes()).containsOnly(5);
        } finally {
            Files.delete(path);
        }
    }

    @Test
    @OnlyOn(guest = true)
    void removingTheDeviceBreaksLinksAndDoorsAndNewOnesWorkWhenItIsBack() throws Exception {
        Side client = world.newSide(DEFAULTS);
        Side server = world.newSide(DEFAULTS);
        Porch porch = world.listen(server);
        Pair pair = world.connect(client, porch).greet(world);
        Range.random(world, pair.server(), 4096).expose(world, pair.client(), Exposure.READ);

        // Removal may wait for this thread to close what it holds.
        CompletableFuture<Fault> removal = CompletableFuture.supplyAsync(() -> Lab.removeDevice(Lab.device()));
        try {
            world.runUntil(
                    "the breaks",
                    () -> pair.client().isBroken() && pair.server().isBroken() && porch.failure != null);
            assertThat(porch.failure.code()).isEqualTo(Code.LINK_FAILED);
        } finally {
            world.closeLinksAndDoors();
            removal.get().close();
        }
        world.flood(world.connect(client, world.listen(server)), 20);
        world.flood(world.finish(world.beginUpgrade(client, server)), 20);
    }
}
