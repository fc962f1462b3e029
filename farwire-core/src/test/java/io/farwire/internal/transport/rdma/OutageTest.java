package io.farwire.internal.transport.rdma;

import static io.farwire.internal.transport.rdma.SimulatedFabric.host;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.transport.rdma.TestFabric.Pair;
import io.farwire.sim.Profile;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A link that loses every packet for a while, made by an upgrade and by the connection manager. */
class OutageTest {
    private static final Config DEFAULTS = Config.defaults();
    private static final Config HASTY = DEFAULTS.with(AllSettings.RDMA_ACK_TIMEOUT, Optional.of(Duration.ofMillis(268)))
            .with(AllSettings.RDMA_RETRIES, Optional.of(6));

    @ParameterizedTest
    @EnumSource(
            names = {"INTEL", "HISILICON"},
            mode = EnumSource.Mode.EXCLUDE)
    void anOutageJustShortOfIdleTimeoutLosesNothing(Profile profile) {
        eachWay(profile, DEFAULTS, DEFAULTS, (testFabric, pair) -> {
            cut(testFabric, pair, Duration.ofSeconds(59), pair.client(), pair.server());
            assertRecovers(testFabric, pair, Duration.ofSeconds(2));
        });
    }

    @ParameterizedTest
    @EnumSource(
            names = {"CHELSIO", "ALIBABA"},
            mode = EnumSource.Mode.EXCLUDE)
    void aSingleLostPacketIsSentAgainWithinAThirdOfASecond(Profile profile) {
        eachWay(profile, DEFAULTS, DEFAULTS, (testFabric, pair) -> {
            cut(testFabric, pair, Duration.ofMillis(30), pair.client());
            assertRecovers(testFabric, pair, Duration.ofMillis(300));
        });
    }

    @ParameterizedTest
    @EnumSource(
            names = {"CHELSIO", "ALIBABA", "INTEL", "HISILICON"},
            mode = EnumSource.Mode.EXCLUDE)
    void withNoIdleTimeoutALinkOutlastsALongOutage(Profile profile) {
        Config patient = DEFAULTS.with(AllSettings.IDLE_TIMEOUT, Duration.ZERO);
        eachWay(profile, patient, patient, (testFabric, pair) -> {
            cut(testFabric, pair, Duration.ofMinutes(10), pair.client());
            assertRecovers(testFabric, pair, Duration.ofMinutes(10));
        });
    }

    /** Their timers cannot be stretched, so it takes a new path to outlast the outage. */
    @ParameterizedTest
    @EnumSource(names = {"INTEL", "HISILICON"})
    void someCardsGiveUpSooner(Profile profile) {
        eachWay(profile, DEFAULTS, DEFAULTS, (testFabric, pair) -> {
            cut(testFabric, pair, Duration.ofSeconds(59), pair.client());
            assertThat(pair.client().failure.code()).isEqualTo(Code.LINK_FAILED);
        });
    }

    @Test
    void theSettingsStillMakeACardGiveUpEarly() {
        eachWay(Profile.CONNECTX, HASTY, DEFAULTS, (testFabric, pair) -> {
            cut(testFabric, pair, Duration.ofSeconds(3), pair.client());
            assertThat(pair.client().failure.code()).isEqualTo(Code.LINK_FAILED);
        });
    }

    @Test
    void aListenerKeepsItsOwnTimeoutWhateverItsClientAsksFor() {
        eachWay(
                Profile.CONNECTX,
                HASTY.with(AllSettings.RDMA_RETRIES, Optional.of(1)),
                DEFAULTS,
                (testFabric, pair) -> {
                    cut(testFabric, pair, Duration.ofSeconds(59), pair.server());
                    assertRecovers(testFabric, pair, Duration.ofSeconds(2));
                });
    }

    private static void eachWay(Profile profile, Config client, Config server, BiConsumer<SimulatedFabric, Pair> test) {
        for (boolean upgrade : List.of(true, false)) {
            try (SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
                Pair pair = upgrade
                        ? testFabric.finish(
                                testFabric.beginUpgrade(testFabric.newSide(client), testFabric.newSide(server)))
                        : testFabric.connect(client, server);
                pair.greet(testFabric);
                testFabric.settle();
                test.accept(testFabric, pair);
            }
        }
    }

    private static void cut(SimulatedFabric testFabric, Pair pair, Duration outage, LinkEndpoint... senders) {
        host(pair.client().side).cutLink();
        List.of(senders).forEach(sender -> sender.send(1));
        testFabric.sim.runFor(outage);
        assertThat(pair.isQuiet()).isFalse();
        host(pair.client().side).heal();
    }

    private static void assertRecovers(SimulatedFabric testFabric, Pair pair, Duration within) {
        testFabric.sim.runFor(within);
        assertThat(pair.client().failure).isNull();
        assertThat(pair.server().failure).isNull();
        assertThat(pair.isQuiet()).isTrue();
    }
}
