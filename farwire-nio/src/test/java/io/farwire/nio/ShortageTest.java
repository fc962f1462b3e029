package io.farwire.nio;

import org.junit.jupiter.api.Nested;

final class ShortageTest {
    @Nested
    final class OnTheJdk extends ShortageContract {
        OnTheJdk() {
            super(ProviderFixture.jdk());
        }
    }

    @Nested
    final class OverSharedMemory extends ShortageContract {
        OverSharedMemory() {
            super(ProviderFixture.shm());
        }
    }
}
