package io.farwire.nio;

import org.junit.jupiter.api.Nested;

final class EdgeTest {
    @Nested
    final class OnTheJdk extends EdgeContract {
        OnTheJdk() {
            super(Rig.jdk());
        }
    }

    @Nested
    final class OverTcp extends EdgeContract {
        OverTcp() {
            super(Rig.tcp());
        }
    }

    @Nested
    final class OverSharedMemory extends EdgeContract {
        OverSharedMemory() {
            super(Rig.shm());
        }
    }
}
