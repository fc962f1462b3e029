package io.farwire.internal.transport.rdma;

import io.farwire.sim.Profile;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The link's contract on each profile: with its own kind, and then with another and 64 KiB pages. */
@ParameterizedClass
@MethodSource("cards")
class SimulatedLinkTest extends RdmaContract {
    private final Profile first;
    private final Profile second;
    private final int pageBytes;

    SimulatedLinkTest(Profile first, Profile second, int pageBytes) {
        this.first = first;
        this.second = second;
        this.pageBytes = pageBytes;
    }

    static Stream<Arguments> cards() {
        return Arrays.stream(Profile.values()).flatMap(profile -> {
            List<Profile> peers = profile.peers();
            Profile next = peers.get((peers.indexOf(profile) + 1) % peers.size());
            return Stream.of(Arguments.of(profile, profile, 4096), Arguments.of(profile, next, 65_536));
        });
    }

    @Override
    TestFabric newWorld() {
        return new SimulatedFabric(first, second, pageBytes, pageBytes);
    }
}
