package io.farwire.nio;

import org.junit.jupiter.api.Nested;

final class ChannelTest {
    @Nested
    final class OnTheJdk extends ChannelContract {
        OnTheJdk() {
            super(ProviderFixture.jdk());
        }
    }

    @Nested
    final class OverTcp extends ChannelContract {
        OverTcp() {
            super(ProviderFixture.tcp());
        }
    }

    @Nested
    final class OverSharedMemory extends ChannelContract {
        OverSharedMemory() {
            super(ProviderFixture.shm());
        }
    }

    @Nested
    final class OnOneSharedLoop extends ChannelContract {
        OnOneSharedLoop() {
            super(ProviderFixture.shmOnOneLoop());
        }
    }
}
