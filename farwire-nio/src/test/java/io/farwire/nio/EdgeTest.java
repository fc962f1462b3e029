package io.farwire.nio;

import org.junit.jupiter.api.Nested;

final class EdgeTest {
    @Nested
    final class OnTheJdk extends EdgeContract {
        OnTheJdk() {
            super(ProviderFixture.jdk());
        }
    }

    @Nested
    final class OverTcp extends EdgeContract {
        OverTcp() {
            super(ProviderFixture.tcp());
        }
    }

    @Nested
    final class OverSharedMemory extends EdgeContract {
        OverSharedMemory() {
            super(ProviderFixture.shm());
        }
    }

    @Nested
    final class OnOneSharedLoop extends EdgeContract {
        OnOneSharedLoop() {
            super(ProviderFixture.shmOnOneLoop());
        }
    }
}
