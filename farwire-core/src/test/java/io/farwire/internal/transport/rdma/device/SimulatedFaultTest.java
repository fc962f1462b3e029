package io.farwire.internal.transport.rdma.device;

import static io.farwire.internal.transport.rdma.device.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.farwire.internal.transport.rdma.device.CmEvent.Kind;
import io.farwire.sim.Call;
import io.farwire.sim.Profile;
import io.farwire.sim.SimHost;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each fault of the simulator has the effect that it claims. */
final class SimulatedFaultTest {
    private static SimHost host(Testbed.Site site) {
        return (SimHost) site.fabric();
    }

    @ParameterizedTest
    @EnumSource
    void aBriefLossOfTheLinkOnlyDelays(Profile profile) throws Exception {
        try (Testbed bed = Testbed.simulated(profile, 1)) {
            var link = bed.connect();
            link.far().receive(1, 0, 8);
            host(bed.far).cutLink();
            link.near().send(2, 0, 8);
            bed.settle();
            assertThat(link.far().hasCompletion()).isFalse();
            host(bed.far).heal();

            link.far().expect(1, SUCCESS);
            link.near().expect(2, SUCCESS);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aKilledPeerDisconnects(Profile profile) throws Exception {
        try (Testbed bed = Testbed.simulated(profile, 1)) {
            var dialogue = new CmExchange(bed);
            TestEndpoint near = dialogue.establish().near();
            host(bed.far).kill();

            assertThat(dialogue.expect(dialogue.nearChannel, Kind.DISCONNECTED).id())
                    .isSameAs(near.id);
        }
    }

    @Test
    void aConnectIntoSilenceIsUnreachable() throws Exception {
        try (Testbed bed = Testbed.simulated(Profile.CONNECTX, 1)) {
            var dialogue = new CmExchange(bed);
            TestEndpoint near = dialogue.resolve();
            host(bed.far).cutLink();
            near.id.connect(CmExchange.NOTHING, 1, 1, CmExchange.RETRIES);

            assertThat(dialogue.expect(dialogue.nearChannel, Kind.UNREACHABLE).status())
                    .isNegative();
        }
    }

    @Test
    void theChosenCallFailsOnceAndIsNoMisuse() throws Exception {
        try (Testbed bed = Testbed.simulated(Profile.CONNECTX, 1)) {
            TestEndpoint near = bed.connect().near();
            host(bed.near).failCall(Call.REGISTER, 2);
            host(bed.near).failCall(Call.POST, 1);
            near.expose(AccessFlags.LOCAL_READ);

            assertThatExceptionOfType(DeviceException.class).isThrownBy(() -> near.expose(AccessFlags.LOCAL_READ));
            assertThatExceptionOfType(DeviceException.class).isThrownBy(() -> near.send(1, 0, 8));
            assertThat(near.pair.staged()).isZero();
            near.expose(AccessFlags.LOCAL_READ);
        }
    }

    @Test
    void aBrokenQueuePairAndADeadPortAreReported() throws Exception {
        try (Testbed bed = Testbed.simulated(Profile.CONNECTX, 1)) {
            TestEndpoint near = bed.connect().near();
            near.receive(1, 0, 8);
            host(bed.near).breakQueuePair();
            host(bed.near).takePortDown();

            near.expect(1, CompletionStatus.FLUSHED);
            assertThat(near.card.pollEvent())
                    .isEqualTo(new DeviceEvent(DeviceEvent.Kind.QUEUE_PAIR_FAILED, near.pair.number()));
            assertThat(near.card.pollEvent()).isEqualTo(new DeviceEvent(DeviceEvent.Kind.PORT_DOWN, SimHost.PORT));
            assertThat(host(bed.near).ports()).allMatch(port -> port.state() == Port.State.DOWN);
        }
    }
}
