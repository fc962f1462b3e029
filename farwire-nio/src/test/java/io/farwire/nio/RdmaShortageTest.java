package io.farwire.nio;

import io.farwire.testkit.Driver;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;

@LongTest
@RdmaTest
@OnlyOn({Driver.RXE, Driver.HARDWARE})
final class RdmaShortageTest extends ShortageContract {
    RdmaShortageTest() {
        super(ProviderFixture.rdma());
    }
}
