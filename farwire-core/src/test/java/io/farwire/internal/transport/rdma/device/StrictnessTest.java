package io.farwire.internal.transport.rdma.device;

import static io.farwire.internal.transport.rdma.device.CompletionStatus.SUCCESS;
import static io.farwire.internal.transport.rdma.device.QueuePair.SIGNALLED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.sim.Profile;
import io.farwire.sim.SimHost;
import io.farwire.sim.Simulation;
import io.farwire.verbs.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Where the simulated card is harsher than the lab: the mistakes that it records, and the orders that it explores. */
final class StrictnessTest {
    private static final int SEEDS = 200;

    private interface Scene<T> {
        T play(Testbed bed, TestEndpoint near, TestEndpoint far);
    }

    private static Arguments mistake(String complaint, Profile profile, Consumer<TestEndpoint> action) {
        return Arguments.of(complaint, profile, action);
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                mistake("overflowed its receive queue", Profile.CONNECTX, end -> {
                    for (int i = 0; i <= TestEndpoint.DEPTH; i++) {
                        end.receive(i, 0, 8);
                    }
                }),
                mistake("too much inline data", Profile.CHELSIO, end -> {
                    end.pair.send(1, QueuePair.INLINE);
                    end.post(0, end.pair.shape().inlineBytes() + 1);
                }),
                mistake("too long a gather list", Profile.TINY, end -> {
                    end.pair.send(1, 0);
                    end.gather(0, 1);
                    end.gather(1, 1);
                }),
                mistake("local key does not allow", Profile.CHELSIO, end -> {
                    TestEndpoint.Exposed sink = end.expose(AccessFlags.LOCAL_WRITE);
                    end.pair.read(1, 0, 0, 0);
                    end.pair.gather(sink.address(), 8, sink.registration().localKey());
                    end.pair.post();
                }),
                mistake("closed under an outstanding request", Profile.CONNECTX, end -> {
                    TestEndpoint.Exposed buffer = end.expose(AccessFlags.LOCAL_WRITE);
                    end.pair.receive(
                            1, buffer.address(), 8, buffer.registration().localKey());
                    end.pair.postReceives();
                    buffer.registration().close();
                }),
                mistake("freed while it was registered", Profile.CONNECTX, end -> {
                    MemoryRegion registration;
                    try (Arena arena = Arena.ofShared()) {
                        registration = end.domain.register(arena.allocate(8), AccessFlags.LOCAL_READ);
                    }
                    registration.close();
                }),
                mistake("closed before something that was made from it", Profile.CONNECTX, end -> end.queue.close()),
                mistake("closed before something that was made from it", Profile.CHELSIO, end -> end.id.close()),
                mistake("has no windows", Profile.CHELSIO, TestEndpoint::newWindow),
                mistake("used after it was closed", Profile.CONNECTX, end -> {
                    end.pair.close();
                    end.send(1, 0, 8);
                }),
                mistake("too small for a flush", Profile.CONNECTX, end -> {
                    try (var _ = end.domain.newQueuePair(SimHost.PORT, end.queue, end.pair.shape())) {
                        end.receive(1, 0, 8);
                    }
                }));
    }

    @ParameterizedTest(name = "{0} on {1}")
    @MethodSource("mistakes")
    void aMistakeFailsTheRunEvenIfItsExceptionIsSwallowed(
            String complaint, Profile profile, Consumer<TestEndpoint> action) throws Exception {
        try (Testbed bed = Testbed.simulated(profile, 1)) {
            TestEndpoint end = bed.connect().near();
            try {
                action.accept(end);
            } catch (DeviceException refusal) {
                assertThat(refusal).hasMessageContaining(complaint);
            }

            assertThatThrownBy(bed::settle).hasMessageContaining("Seed 1").hasMessageContaining(complaint);
            bed.provoke();
        }
    }

    @Test
    void unsignalledSendsKeepTheirSlotsLongAfterTheyArrive() throws Exception {
        try (Testbed bed = Testbed.simulated(Profile.CONNECTX, 1)) {
            var link = bed.connect();
            for (int i = 0; i < TestEndpoint.DEPTH; i++) {
                link.far().receive(i, 0, 8);
                link.near().pair.send(i, 0);
                link.near().post(0, 8);
                link.far().expect(i, SUCCESS);
            }
            bed.settle();
            bed.provoke();

            assertThatThrownBy(() -> link.near().send(9, 0, 8)).hasMessageContaining("overflowed its send queue");
        }
    }

    @Test
    void everyRegistrationIsChargedInWholePagesUpToTheLimit() throws Exception {
        try (Testbed bed = Testbed.simulated(Profile.CONNECTX, 1)) {
            var host = (SimHost) bed.near.fabric();
            host.setLockedMemoryLimit(3 * 4096);
            ProtectionDomain domain = bed.own(host.open(SimHost.DEVICE).newDomain());
            MemorySegment straddling = bed.allocate(8192).asSlice(4095, 2);
            bed.own(domain.register(straddling, AccessFlags.LOCAL_READ));
            bed.provoke();

            assertThat(host.lockedBytes()).isEqualTo(8192);
            assertThatExceptionOfType(DeviceException.class)
                    .isThrownBy(() -> domain.register(straddling, AccessFlags.LOCAL_READ))
                    .matches(failure -> failure.errno() == Errno.ENOMEM);
        }
    }

    @Test
    void whatIsLeftOpenIsReported() {
        var sim = new Simulation(1);
        sim.addHost(Profile.TINY).open(SimHost.DEVICE).newDomain();

        assertThatThrownBy(sim::verify).hasMessageContaining("a domain of host 1");
    }

    @Test
    void anIwarpAcceptorMayNotSendFirst() throws Exception {
        try (Testbed bed = Testbed.simulated(Profile.CHELSIO, 1)) {
            TestEndpoint far = new CmExchange(bed).establish().far();
            bed.provoke();

            assertThatThrownBy(() -> far.send(1, 0, 8)).hasMessageContaining("before the connecting side");
        }
    }

    @Test
    void theImplicitKeySendsFromAnyAddressAndPinsNothing() throws Exception {
        try (Testbed bed = Testbed.simulated(Profile.CONNECTX, 1)) {
            var link = bed.connect();
            long locked = ((SimHost) bed.near.fabric()).lockedBytes();
            MemoryRegion everything = bed.own(link.near().domain.registerEverything());
            MemorySegment source = bed.allocate(100);
            byte[] sent = TestEndpoint.fill(source, 1);
            link.far().receive(1, 0, 100);
            link.near().pair.send(2, SIGNALLED);
            link.near().pair.gather(source.address(), 100, everything.localKey());
            link.near().pair.post();

            link.near().expect(2, SUCCESS);
            assertThat(TestEndpoint.bytesOf(link.far().memory)).startsWith(sent);
            assertThat(((SimHost) bed.near.fabric()).lockedBytes()).isEqualTo(locked);
        }
    }

    /** The different results of a scene over many seeds. */
    private static <T> Set<T> outcomes(Profile profile, Scene<T> scene) throws Exception {
        Set<T> outcomes = new HashSet<>();
        for (long seed = 0; seed < SEEDS; seed++) {
            try (Testbed bed = Testbed.simulated(profile, seed)) {
                var link = bed.connect();
                outcomes.add(scene.play(bed, link.near(), link.far()));
            }
        }
        return outcomes;
    }

    private static byte byteAt(MemorySegment memory, long offset) {
        return memory.get(ValueLayout.JAVA_BYTE, offset);
    }

    @Test
    void aBufferIsReadAfterItsPost() throws Exception {
        assertThat(outcomes(Profile.CONNECTX, (_, near, far) -> {
                    far.receive(1, 0, 8);
                    near.send(2, 0, 8);
                    near.memory.fill((byte) 7);
                    far.expect(1, SUCCESS);
                    return byteAt(far.memory, 0);
                }))
                .containsExactly((byte) 7);
    }

    @Test
    void theLastByteOfAWriteProvesNothing() throws Exception {
        assertThat(outcomes(Profile.CONNECTX, (bed, near, far) -> {
                    TestEndpoint.Exposed target = far.expose(MemoryContract.WRITABLE);
                    near.memory.fill((byte) 7);
                    near.pair.write(1, SIGNALLED, target.address(), target.key());
                    near.post(0, 300);
                    bed.await("the last byte", () -> byteAt(target.memory(), 299) == 7);
                    return byteAt(target.memory(), 150) == 7;
                }))
                .containsExactlyInAnyOrder(true, false);
    }

    @Test
    void thePeersAnswerCanPrecedeOurOwnCompletion() throws Exception {
        assertThat(outcomes(Profile.CONNECTX, (_, near, far) -> {
                    far.receive(1, 0, 8);
                    near.receive(2, 8, 8);
                    near.send(3, 0, 8);
                    far.expect(1, SUCCESS);
                    far.send(4, 0, 8);
                    return near.next().id();
                }))
                .containsExactlyInAnyOrder(2L, 3L);
    }

    @Test
    void anUnfencedWriteCanOvertakeARead() throws Exception {
        assertThat(outcomes(Profile.INFINIBAND, (_, near, far) -> {
                    TestEndpoint.Exposed shared = far.expose(MemoryContract.WRITABLE | AccessFlags.REMOTE_READ);
                    near.memory.fill((byte) 7);
                    near.pair.read(1, 0, shared.address(), shared.key());
                    near.gather(0, 1);
                    near.pair.write(2, SIGNALLED, shared.address(), shared.key());
                    near.post(1, 1);
                    near.expect(2, SUCCESS);
                    return byteAt(near.memory, 0);
                }))
                .containsExactlyInAnyOrder((byte) 0, (byte) 7);
    }

    @Test
    void anArrivalCanSlipBetweenTheLastPollAndTheArming() throws Exception {
        assertThat(outcomes(Profile.CONNECTX, (bed, near, far) -> {
                    far.receive(1, 0, 8);
                    near.send(2, 0, 8);
                    boolean seen = far.hasCompletion();
                    far.queue.arm();
                    bed.settle();
                    return seen || bed.isReadable(far.queue.descriptor());
                }))
                .containsExactlyInAnyOrder(true, false);
    }

    @Test
    void anIwarpCompletionDoesNotMeanArrival() throws Exception {
        assertThat(outcomes(Profile.CHELSIO, (_, near, far) -> {
                    far.receive(1, 0, 8);
                    near.send(2, 0, 8);
                    near.expect(2, SUCCESS);
                    return far.hasCompletion();
                }))
                .containsExactlyInAnyOrder(true, false);
    }

    @Test
    void aSendThatFailsOnACutLinkMayOrMayNotHaveArrived() throws Exception {
        assertThat(outcomes(Profile.CONNECTX, (bed, near, far) -> {
                    far.receive(1, 0, 8);
                    near.send(2, 0, 8);
                    bed.simulation().runFor(Duration.ofNanos(2_000));
                    ((SimHost) bed.far.fabric()).cutLink();
                    return List.of(near.next().status(), far.hasCompletion());
                }))
                .containsExactlyInAnyOrder(
                        List.of(SUCCESS, true),
                        List.of(CompletionStatus.RETRIES_EXCEEDED, true),
                        List.of(CompletionStatus.RETRIES_EXCEEDED, false));
    }
}
