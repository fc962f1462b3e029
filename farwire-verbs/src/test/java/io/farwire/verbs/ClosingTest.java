package io.farwire.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.PortsApartFromTcp;
import io.farwire.testkit.RdmaTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@RdmaTest
@ExtendWith(PortsApartFromTcp.class)
class ClosingTest {
    private static Lab.Device device;

    @BeforeAll
    static void findDevice() {
        device = Lab.device();
    }

    @Test
    void closingInAnyOrderAtAnyStageAndTwiceLeavesNothingBehind() throws InterruptedException {
        Link.connected(device).close(); // librdmacm keeps a context of its own from now on.
        Map<String, Long> resources = Lab.resources();
        long descriptors = Lab.openDescriptors();
        for (int seed = 0; seed < 24; seed++) {
            Link link = Link.listening(device);
            List<Resource> all =
                    new ArrayList<>(List.of(link.clientEvents, link.serverEvents, link.listener, link.clientId));
            if (seed % 3 > 0) {
                all.add(link.request(Link.NO_DATA).id());
            }
            if (seed % 3 > 1) {
                link.accept(Link.NO_DATA);
            }
            for (End end : List.of(link.client, link.server)) {
                end.postReceive(1, 0, 8);
                end.queue.arm();
                all.addAll(List.of(end.device, end.domain, end.channel, end.queue, end.pair, end.region));
            }
            Collections.shuffle(all, new Random(seed));
            if (seed % 3 == 1 && device.driver() == Driver.SIW) {
                // Otherwise the kernel holds the client's close for 10 s, until its request times out.
                all.addFirst(link.serverId);
            }
            all.forEach(Resource::close);
            all.forEach(Resource::close);
        }
        assertThat(Lab.openDescriptors()).isEqualTo(descriptors);
        Await.until(
                "the kernel's counts to return to " + resources,
                () -> Lab.resources().equals(resources));
    }

    @Test
    void everyUseOfSomethingClosedThrows() throws InterruptedException {
        Link link = Link.connected(device);
        End end = link.client;
        link.close();
        List<Runnable> uses = List.of(
                end.device::attributes,
                () -> end.device.port(1),
                () -> end.device.gids(1),
                end.device::pollEvent,
                end.device::eventDescriptor,
                end.device::allocateProtectionDomain,
                end.device::createCompletionChannel,
                () -> end.device.createCompletionQueue(1),
                () -> end.domain.allocate(1, Set.of()),
                end.domain::allocateWindow,
                end.domain::registerAddressSpace,
                () -> end.domain.createQueuePair(1, end.queue, end.queue, End.CAPACITY),
                end.channel::poll,
                end.channel::descriptor,
                () -> end.channel.createCompletionQueue(1),
                () -> end.queue.poll(end.done),
                end.queue::arm,
                end.queue::capacity,
                () -> end.queue.resize(9),
                () -> end.pair.post(end.sends, 0, 1),
                () -> end.pair.post(end.receives, 0, 1),
                end.pair::moveToError,
                () -> end.region.segment().fill((byte) 1),
                link.clientEvents::poll,
                link.clientEvents::createId,
                link.clientEvents::descriptor,
                link.clientId::disconnect,
                link.clientId::localAddress,
                link.clientId::deviceName,
                link.clientId::notifyEstablished,
                () -> link.clientId.listen(1),
                () -> link.clientId.setAckTimeout(1),
                () -> link.clientId.migrateTo(link.serverEvents),
                () -> link.serverId.reject(Link.NO_DATA),
                () -> link.serverId.accept(end.pair, CmParameters.DEFAULT, Link.NO_DATA));
        assertThat(uses)
                .allSatisfy(use ->
                        assertThatIllegalStateException().isThrownBy(use::run).withMessageContaining("closed"));
    }

    @Test
    void stepsOutOfOrderThrow() {
        try (Link link = Link.listening(device)) {
            CmId fresh = link.clientId;
            End end = link.client;
            fresh.disconnect();
            assertThatIllegalStateException().isThrownBy(() -> end.pair.post(end.sends, 0, 1));
            assertThatIllegalStateException().isThrownBy(fresh::remoteAddress);
            assertThatIllegalStateException().isThrownBy(() -> fresh.resolveRoute(Duration.ofSeconds(1)));
            assertThatIllegalStateException()
                    .isThrownBy(() -> fresh.connect(end.pair, CmParameters.DEFAULT, Link.NO_DATA));
            assertThatIllegalStateException()
                    .isThrownBy(() -> fresh.accept(end.pair, CmParameters.DEFAULT, Link.NO_DATA));
            assertThatThrownBy(() -> fresh.reject(Link.NO_DATA)).isInstanceOf(VerbsException.class);
            assertThatThrownBy(() -> link.listener.connect(end.pair, CmParameters.DEFAULT, Link.NO_DATA))
                    .isInstanceOf(VerbsException.class);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> end.domain.createQueuePair(1, link.server.queue, end.queue, End.CAPACITY));
            assertThatThrownBy(() -> end.device.createCompletionQueue(Integer.MAX_VALUE))
                    .hasMessageContaining("Ask for less");
        }
    }

    @Test
    void aCloseEndsAWaitOnAnotherThread() throws InterruptedException {
        try (End end = new End(device.name())) {
            assertThat(end.channel.await(Duration.ofMillis(1))).isNull();
            var waiting = new FutureTask<>(() -> end.channel.await(Await.DEADLINE));
            Thread waiter = Thread.ofPlatform().start(waiting);
            Await.until(
                    "the wait to begin",
                    () -> Arrays.toString(waiter.getStackTrace()).contains("Waiting.sleep"));
            end.device.close();
            assertThatThrownBy(waiting::get).hasCauseInstanceOf(IllegalStateException.class);
        }
    }
}
