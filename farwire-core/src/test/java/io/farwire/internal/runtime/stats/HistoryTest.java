package io.farwire.internal.runtime.stats;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class HistoryTest {
    private static final InetSocketAddress PEER = InetSocketAddress.createUnresolved("peer", 1);

    @Test
    void aFloodOfOneKindIsBoundedAndPushesOutNoOther() {
        History history = new History();
        history.leftOnTcp(PEER, "rare");

        for (int i = 0; i < 1_000; i++) {
            history.refused(PEER, new FarwireException(FarwireException.Code.REJECTED, "flood " + i));
        }

        assertThat(history.entries())
                .map(History.Entry::detail)
                .hasSize(17)
                .startsWith("rare", "flood 984")
                .endsWith("flood 999");
    }
}
