package io.farwire.nio;

import static io.farwire.nio.Io.expectEnd;

import io.farwire.nio.internal.selector.Selectable;
import io.farwire.nio.internal.selector.SharedLoop;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class DeathTest {
    @Nested
    final class OnTheJdk extends DeathContract {
        OnTheJdk() {
            super(ProviderFixture.jdk());
        }
    }

    @Nested
    final class OverSharedMemory extends DeathContract {
        OverSharedMemory() {
            super(ProviderFixture.shm());
        }

        @ParameterizedTest
        @ValueSource(strings = {"fill-and-halt", "fill-and-close"})
        void aReaderThatWasFrozenThroughoutStillGetsEverything(String role) throws IOException {
            SocketChannel accepted = start("on-cue:" + role, "-Dfarwire.close-timeout=100ms");
            child.awaitLine("connected");
            SharedLoop loop = ((Selectable) accepted)
                    .registrations()
                    .target()
                    .awaitedLoop()
                    .loop();
            int written;
            loop.enter();
            try {
                child.stdin().close();
                written = awaitWritten();
                child.awaitSuccess();
            } finally {
                loop.leave();
            }
            expectNoise(accepted, written);
            expectEnd(accepted);
        }
    }
}
