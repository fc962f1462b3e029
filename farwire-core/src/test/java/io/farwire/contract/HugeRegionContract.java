package io.farwire.contract;

import static io.farwire.Access.READ;
import static io.farwire.Access.WRITE;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Payloads.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Buffer;
import io.farwire.Metric;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

/** Sizes are {@code long}. Only the region itself is large, so that this fits a guest with 4 GiB. */
abstract class HugeRegionContract extends Contract {
    private static final int PART = 4 * MIB;
    private static final int PARTS = 768;
    private static final long SIZE = (long) PART * PARTS;

    @OnEachTransport(except = {TestTransport.TCP_WITHOUT_NATIVE_CALLS, TestTransport.RDMACM})
    void threeGibAreWrittenInOneOperationAndReadBack() throws Exception {
        configure();
        Pair pair = pair();
        Region region = closing(serverNode.allocateRegion(SIZE));
        RemoteRegion remote = pair.client()
                .redeem(pair.server().grant(region, 0, SIZE, READ, WRITE).token())
                .get();
        Buffer noise = closing(filled(clientNode, 0, PART + PARTS));
        Buffer[] parts = IntStream.range(0, PARTS)
                .mapToObj(part -> closing(noise.slice(part, PART)))
                .toArray(Buffer[]::new);
        CRC32C written = new CRC32C();
        CRC32C read = new CRC32C();

        remote.write(0, parts).get();

        Buffer into = closing(clientNode.buffer(PART));
        for (int part = 0; part < PARTS; part++) {
            await(remote.read((long) part * PART, into));
            written.update(parts[part].segment().asByteBuffer());
            read.update(into.segment().asByteBuffer());
        }
        assertThat(read.getValue()).isEqualTo(written.getValue());
        assertThat(region.segment().asSlice(SIZE - PART).mismatch(parts[PARTS - 1].segment()))
                .isNegative();
        assertThat(metric(pair.client(), Metric.BYTES_COPIED)).isEqualTo(testTransport.isRdma() ? 0 : 2 * SIZE);
    }
}
