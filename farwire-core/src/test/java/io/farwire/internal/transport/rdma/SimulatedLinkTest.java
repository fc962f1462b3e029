package io.farwire.internal.transport.rdma;

import io.farwire.sim.Profile;
import java.util.Arrays;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass
@MethodSource("cards")
class SimulatedLinkTest extends RdmaContract {
    private final Profile profile;
    private final long seed;

    SimulatedLinkTest(Profile profile, long seed) {
        this.profile = profile;
        this.seed = seed;
    }

    static Stream<Arguments> cards() {
        return Arrays.stream(Profile.values())
                .flatMap(profile -> LongStream.rangeClosed(1, 2).mapToObj(seed -> Arguments.of(profile, seed)));
    }

    @Override
    TestFabric newWorld() {
        return new SimulatedFabric(profile, seed);
    }
}
