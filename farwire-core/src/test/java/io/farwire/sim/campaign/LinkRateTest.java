package io.farwire.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.SendResult;
import io.farwire.sim.LinkTiming;
import io.farwire.sim.Profile;
import java.time.Duration;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** With default settings a stream of messages fills a fast link. The rates are those of {@link LinkTiming}, and of no hardware. */
class LinkRateTest {
    private static final long GIGABIT = 1_000_000_000;
    private static final int KIB = 1024;

    static Stream<Arguments> sizes() {
        return Stream.of(Profile.CONNECTX, Profile.BROADCOM, Profile.CHELSIO)
                .flatMap(profile -> IntStream.of(4, 5, 8, 16, 64, 256, 257, 1024, 2049, 8192)
                        .mapToObj(kib -> Arguments.of(profile, kib * KIB)));
    }

    @ParameterizedTest
    @MethodSource("sizes")
    void everySizeFrom4KibFills100GigabitsAt4Microseconds(Profile profile, int bytes) throws Exception {
        assertThat(share(profile, new LinkTiming(100 * GIGABIT, Duration.ofNanos(4_000)), bytes))
                .isBetween(0.9, 1.0);
    }

    @ParameterizedTest
    @EnumSource(
            names = {"TINY", "SOFT_ROCE"},
            mode = EnumSource.Mode.EXCLUDE)
    void aMebibyteFills400GigabitsAt20Microseconds(Profile profile) throws Exception {
        assertThat(share(profile, new LinkTiming(400 * GIGABIT, Duration.ofNanos(20_000)), KIB * KIB))
                .isBetween(0.9, 1.0);
    }

    @Test
    void theArenaGrowsWhenTheRoundTripHoldsSlotsBack() throws Exception {
        // The small arena would allow 1 MiB in a round trip, which is 0.42 of this link.
        assertThat(share(Profile.CONNECTX, new LinkTiming(100 * GIGABIT, Duration.ofNanos(200_000)), 256 * KIB))
                .isBetween(0.5, 1.0);
    }

    /** The part of the link's rate that arrives as payload, once the first registrations are behind. */
    private static double share(Profile profile, LinkTiming timing, int bytes) throws Exception {
        try (var two = new TwoMachines(profile, 1)) {
            two.client.card(0).setModel(profile.model().mtu(4096));
            two.server.card(0).setModel(profile.model().mtu(4096));
            Buffer payload = two.client.node.buffer(bytes);
            long[] received = {0};
            Handler sender = new Handler() {
                @Override
                public void onMessage(Connection connection, Message message) {}

                @Override
                public void onWritable(Connection connection) {
                    Buffer next = payload.slice(0, bytes);
                    for (; connection.trySend(next) == SendResult.ACCEPTED; next = payload.slice(0, bytes)) {
                        // Each round sends one.
                    }
                    next.close();
                }
            };
            Connection connection = two.connect("", _ -> (_, message) -> received[0] += message.length(), sender);
            two.sim.time(timing);
            connection.requestWritable();
            // A rendezvous allocates each of its windows once, at the cost of a firmware command.
            two.sim.runFor(
                    Duration.ofMillis(bytes > 256 * KIB && profile.model().hasWindows() ? 60 : 12));

            long goal = Math.max(16 << 20, 8L * bytes);
            long first = received[0];
            two.sim.runUntil(() -> received[0] > first);
            long before = received[0];
            Duration time = two.timeUntil(() -> received[0] >= before + goal);
            double share =
                    8e9 * (double) (received[0] - before) / (double) time.toNanos() / (double) timing.bitsPerSecond();
            System.out.printf(
                    "%s, %d bytes: %.3f of %d Gb/s, simulated%n",
                    profile, bytes, share, timing.bitsPerSecond() / GIGABIT);
            connection.abort();
            two.await(connection.closed());
            payload.close();
            return share;
        }
    }
}
