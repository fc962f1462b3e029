package io.farwire.faults;

import org.junit.jupiter.api.Nested;

/** Races, keys and limits, over shared memory and TCP. */
class HostFaultsTest {
    @Nested
    class Racing extends Races {}

    @Nested
    class Keyed extends SharedKeyContract {}

    @Nested
    class Limited extends Refusals {}
}
