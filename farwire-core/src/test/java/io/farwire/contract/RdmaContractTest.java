package io.farwire.contract;

import static io.farwire.contract.OnEachTransport.ONCE_CONNECTED;

import io.farwire.testkit.Driver;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** Every topic, over {@code rdma://} and {@code rdmacm://}. */
@RdmaTest
class RdmaContractTest {
    @Nested
    class Connecting extends ConnectingContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Threads extends ThreadsContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Sending extends SendingContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Direct extends DirectCallsContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Writers extends WriterContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class BackPressure extends BackPressureContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Retaining extends RetainingContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Slots extends SlotsContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class LargeMessages extends LargeMessagesContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class ConnectionBuffers extends ConnectionBuffersContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Requests extends RequestsContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Futures extends FuturesContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Lanes extends LanesContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Deadlines extends DeadlinesContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Reconnecting extends ReconnectingContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Conveniences extends ConveniencesContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Grants extends GrantsContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class RemoteMemory extends RemoteMemoryContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Cancelling extends CancellingContract {}

    @Nested
    class Closing extends ClosingContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Loss extends LossContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Budget extends BudgetContract {}

    @Nested
    class Shutdown extends ShutdownContract {}

    @Nested
    @Tag(ONCE_CONNECTED)
    class Counters extends CountersContract {}

    @Nested
    class Scale extends ScaleContract {}

    /** Soft-RoCE in Linux 6.12 cannot register more than 1 GiB in one piece. */
    @Nested
    @LongTest
    @OnlyOn({Driver.SIW, Driver.HARDWARE})
    class HugeRegion extends HugeRegionContract {}
}
