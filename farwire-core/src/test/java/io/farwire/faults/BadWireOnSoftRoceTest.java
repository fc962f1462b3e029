package io.farwire.faults;

import io.farwire.testkit.Driver;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.OnlyOn;

/** These do not yet pass reliably, so only {@code ./test --all} runs them. See the known faults in the manual. */
@LongTest
@OnlyOn(Driver.RXE)
class BadWireOnSoftRoceTest extends BadWireTest {}
