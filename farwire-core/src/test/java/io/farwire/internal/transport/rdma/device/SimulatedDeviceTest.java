package io.farwire.internal.transport.rdma.device;

import io.farwire.sim.Profile;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The card contract, on each simulated profile. {@link RealDeviceTest} holds the kernel to the same. */
final class SimulatedDeviceTest {
    private static final int SEEDS = Integer.getInteger("card.seeds", 3);

    static Stream<Arguments> runs(Profile... profiles) {
        return Stream.of(profiles)
                .flatMap(profile -> LongStream.range(0, SEEDS).mapToObj(seed -> Arguments.of(profile, seed)));
    }

    abstract static class OnProfile {
        @AutoClose
        private final Testbed bed;

        OnProfile(Profile profile, long seed) {
            bed = Testbed.simulated(profile, seed);
        }

        public Testbed bed() {
            return bed;
        }
    }

    @Nested
    @ParameterizedClass
    @MethodSource("profiles")
    final class EveryCard extends OnProfile implements MessageContract, MemoryContract, ConnectionContract {
        EveryCard(Profile profile, long seed) {
            super(profile, seed);
        }

        static Stream<Arguments> profiles() {
            return runs(Profile.values());
        }
    }

    @Nested
    @ParameterizedClass
    @MethodSource("profiles")
    final class InfiniBandAndRoce extends OnProfile implements InfiniBandContract {
        InfiniBandAndRoce(Profile profile, long seed) {
            super(profile, seed);
        }

        static Stream<Arguments> profiles() {
            return runs(Profile.CONNECTX, Profile.INFINIBAND);
        }
    }
}
