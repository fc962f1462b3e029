package io.farwire.internal.transport.rdma.device;

import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.PortsApartFromTcp;
import io.farwire.testkit.RdmaTest;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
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
    }

    @Nested
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    final class InfiniBandAndRoce extends OnDevice implements InfiniBandContract {
        InfiniBandAndRoce() {
            super(device);
        }
    }
}
