package io.farwire.contract;

import io.farwire.testkit.Driver;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import org.junit.jupiter.api.Nested;

/** Every topic, over {@code rdma://} and {@code rdmacm://}. */
@RdmaTest
class RdmaContractTest {
    @Nested
    class Connecting extends ConnectingContract {}

    @Nested
    class Threads extends ThreadsContract {}

    @Nested
    class Sending extends SendingContract {}

    @Nested
    class BackPressure extends BackPressureContract {}

    @Nested
    class Retaining extends RetainingContract {}

    @Nested
    class Slots extends SlotsContract {}

    @Nested
    class LargeMessages extends LargeMessagesContract {}

    @Nested
    class Requests extends RequestsContract {}

    @Nested
    class Grants extends GrantsContract {}

    @Nested
    class RemoteMemory extends RemoteMemoryContract {}

    @Nested
    class Closing extends ClosingContract {}

    @Nested
    class Shutdown extends ShutdownContract {}

    @Nested
    class Counters extends CountersContract {}

    @Nested
    class Scale extends ScaleContract {}

    /** Soft-RoCE in Linux 6.12 cannot register more than 1 GiB in one piece. */
    @Nested
    @LongTest
    @OnlyOn({Driver.SIW, Driver.HARDWARE})
    class HugeRegion extends HugeRegionContract {}
}
