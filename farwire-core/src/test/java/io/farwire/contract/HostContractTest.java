package io.farwire.contract;

import org.junit.jupiter.api.Nested;

/** Every topic, over shared memory and TCP. */
class HostContractTest {
    @Nested
    class Connecting extends ConnectingContract {}

    @Nested
    class Threads extends ThreadsContract {}

    @Nested
    class Sending extends SendingContract {}

    @Nested
    class Direct extends DirectCallsContract {}

    @Nested
    class Writers extends WriterContract {}

    @Nested
    class BackPressure extends BackPressureContract {}

    @Nested
    class Retaining extends RetainingContract {}

    @Nested
    class Slots extends SlotsContract {}

    @Nested
    class LargeMessages extends LargeMessagesContract {}

    @Nested
    class ConnectionBuffers extends ConnectionBuffersContract {}

    @Nested
    class Requests extends RequestsContract {}

    @Nested
    class Futures extends FuturesContract {}

    @Nested
    class Lanes extends LanesContract {}

    @Nested
    class Deadlines extends DeadlinesContract {}

    @Nested
    class Reconnecting extends ReconnectingContract {}

    @Nested
    class Conveniences extends ConveniencesContract {}

    @Nested
    class Grants extends GrantsContract {}

    @Nested
    class RemoteMemory extends RemoteMemoryContract {}

    @Nested
    class Cancelling extends CancellingContract {}

    @Nested
    class Closing extends ClosingContract {}

    @Nested
    class Loss extends LossContract {}

    @Nested
    class Budget extends BudgetContract {}

    @Nested
    class Shutdown extends ShutdownContract {}

    @Nested
    class Counters extends CountersContract {}

    @Nested
    class Scale extends ScaleContract {}

    @Nested
    class HugeRegion extends HugeRegionContract {}
}
