package io.farwire.internal.runtime.os;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.loop.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class UnixSocketsTest {
    private static final int SO_PASSCRED = 16;

    /** Credentials crowd the descriptor out, which the kernel reports just as it does a security module's refusal. */
    @Test
    void aDescriptorThatDoesNotArriveIsNotBlamedOnALimitThatWasNotReached() throws OsException {
        try (EventLoop loop = new EventLoop(Pollers.open(true), System::nanoTime, WaitPolicy.SLEEP, Duration.ZERO)) {
            loop.adopt();
            Sockets sockets = Sockets.of(loop);
            UnixSockets unix = new UnixSockets(sockets);
            String name = "farwire-test-" + UUID.randomUUID();
            int listener = unix.listen(name, 1);
            int sender = unix.connect(name);
            int receiver = unix.accept(listener);
            try {
                sockets.setOption(receiver, Sockets.SOL_SOCKET, SO_PASSCRED, 1);
                unix.send(sender, new byte[1], listener);

                assertThatExceptionOfType(OsException.class)
                        .isThrownBy(() -> unix.peekDescriptor(receiver, 1))
                        .withMessageContaining("security module")
                        .withMessageNotContaining("ulimit");
            } finally {
                List.of(listener, sender, receiver).forEach(Sockets::close);
            }
        }
    }
}
