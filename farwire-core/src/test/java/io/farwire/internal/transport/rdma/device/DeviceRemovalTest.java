package io.farwire.internal.transport.rdma.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.farwire.internal.transport.rdma.device.CmEvent.Kind;
import io.farwire.sim.Profile;
import io.farwire.sim.SimHost;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.PortsApartFromTcp;
import io.farwire.testkit.RdmaTest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A device vanishes under a connection and returns, in the model and in the kernel. */
@ExtendWith(PortsApartFromTcp.class)
final class DeviceRemovalTest {
    @ParameterizedTest
    @EnumSource
    void aSimulatedDeviceVanishesAndReturns(Profile profile) throws Exception {
        try (Testbed bed = Testbed.simulated(profile, 1)) {
            List<SimHost> hosts = List.of((SimHost) bed.near.fabric(), (SimHost) bed.far.fabric());
            removeAndRestore(bed, () -> {
                hosts.forEach(SimHost::removeDevice);
                return CompletableFuture.completedFuture(() -> hosts.forEach(SimHost::heal));
            });
        }
    }

    @Test
    @RdmaTest
    @OnlyOn(guest = true)
    void aRealDeviceVanishesAndReturns() throws Exception {
        Lab.Device device = Lab.devices().getLast();
        try (Testbed bed = Testbed.real(device)) {
            removeAndRestore(bed, () -> CompletableFuture.supplyAsync(() -> Lab.removeDevice(device)));
        }
    }

    /** The removal ends once the device has been let go of. Closing its result brings the device back. */
    private static void removeAndRestore(Testbed bed, Supplier<Future<AutoCloseable>> remove) throws Exception {
        Fabric fabric = bed.near.fabric();
        var dialogue = new CmExchange(bed);
        var link = dialogue.establish();
        RdmaDevice card = link.near().card;
        link.near().receive(1, 0, 8);

        Future<AutoCloseable> removal = remove.get();
        awaitRemoval(bed, card);
        awaitRemoval(bed, link.far().card);
        dialogue.expect(dialogue.nearChannel, Kind.DEVICE_REMOVED);
        link.near().close();
        link.far().close();
        dialogue.listener.close();
        bed.await("the end of the removal", removal::isDone);
        try (var _ = removal.get()) {
            assertThat(fabric.ports()).noneMatch(port -> port.device().equals(card.name()));
        }

        bed.await(
                "the port's return",
                () -> fabric.ports().stream()
                        .anyMatch(port -> port.device().equals(card.name()) && port.state() == Port.State.ACTIVE));
        assertThat(bed.connect().near().card).isNotSameAs(card);
    }

    private static void awaitRemoval(Testbed bed, RdmaDevice card) {
        bed.await("the card's event", () -> {
            DeviceEvent event = bed.isReadable(card.eventDescriptor()) ? card.pollEvent() : null;
            return event != null && event.kind() == DeviceEvent.Kind.DEVICE_GONE;
        });
        assertThat(card.isRemoved()).isTrue();
        assertThat(card.pollEvent()).isNull();
        assertThatExceptionOfType(DeviceException.class).isThrownBy(card::newDomain);
    }
}
