package io.farwire.internal.transport.rdma.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.PortsApartFromTcp;
import io.farwire.testkit.RdmaTest;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The card contract, on the machine's own device. */
@RdmaTest
@ExtendWith(PortsApartFromTcp.class)
final class RealDeviceTest {
    abstract static class OnDevice {
        @AutoClose
        private final Testbed bed;

        OnDevice(Lab.Device device) {
            bed = Testbed.real(device);
        }

        public Testbed bed() {
            return bed;
        }
    }

    /** Finding it starts a program, which is slow in a guest. */
    private static Lab.Device device;

    @BeforeAll
    static void findDevice() {
        device = Lab.device();
    }

    @Nested
    final class EveryCard extends OnDevice implements MessageContract, MemoryContract, ConnectionContract {
        EveryCard() {
            super(device);
        }

        @Test
        void queuePairsOfOneCompletionQueueMayStageAtTheSameTime() {
            Testbed.Pair first = bed().connect();
            var exchange = new CmExchange(bed());
            var links = List.of(first, exchange.establish(new TestEndpoint(first.near(), exchange.resolveId())));

            for (int round = 0; round < 3; round++) {
                for (Testbed.Pair link : links) {
                    TestEndpoint.fill(link.near().memory, 10L * round + links.indexOf(link));
                    link.far().receive(round, 0, 100);
                    link.near().pair.send(round, 0);
                }
                links.forEach(link -> link.near().gather(0, 100));
                links.reversed().forEach(link -> link.near().pair.post());

                for (Testbed.Pair link : links) {
                    link.far().expect(round, CompletionStatus.SUCCESS);
                    assertThat(TestEndpoint.bytesOf(link.far().memory.asSlice(0, 100)))
                            .isEqualTo(TestEndpoint.bytesOf(link.near().memory.asSlice(0, 100)));
                }
            }
        }
    }

    @Nested
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    final class InfiniBandAndRoce extends OnDevice implements InfiniBandContract {
        InfiniBandAndRoce() {
            super(device);
        }
    }
}
