package io.farwire.internal.transport.rdma.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.transport.rdma.device.CmEvent.Kind;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Optional;

/** The connection manager's steps, between a listener at the far site and a caller at the near one. */
final class CmExchange {
    static final byte[] NOTHING = {};
    static final int RETRIES = 6;

    private static final int TIMEOUT_MILLIS = 20_000;

    final CmChannel nearChannel;
    final CmChannel farChannel;
    final CmId listener;
    final InetSocketAddress address;

    private final Testbed bed;

    CmExchange(Testbed bed) {
        this.bed = bed;
        nearChannel = bed.own(bed.near.fabric().openChannel());
        farChannel = bed.own(bed.far.fabric().openChannel());
        listener = bed.own(farChannel.newId());
        listener.listen(new InetSocketAddress(bed.far.address(), 0), 8);
        address = listener.localAddress();
    }

    /** An end that is ready to connect. */
    TestEndpoint resolve() {
        return endOf(resolveId());
    }

    CmId resolveId() {
        CmId id = bed.own(nearChannel.newId());
        id.resolveAddress(new InetSocketAddress(bed.near.address(), 0), address, TIMEOUT_MILLIS);
        expect(nearChannel, Kind.ADDRESS_RESOLVED);
        id.tune(Optional.empty(), 16, 6);
        id.resolveRoute(TIMEOUT_MILLIS);
        expect(nearChannel, Kind.ROUTE_RESOLVED);
        return id;
    }

    CmEvent request(TestEndpoint caller, byte[] privateData) {
        caller.id.connect(privateData, 1, 1, RETRIES);
        CmEvent request = expect(farChannel, Kind.CONNECT_REQUEST);
        bed.own(request.id());
        return request;
    }

    TestEndpoint endOf(CmId id) {
        return new TestEndpoint(bed, id.card(), id.port(), id);
    }

    Testbed.Pair establish() {
        return establish(resolve());
    }

    Testbed.Pair establish(TestEndpoint near) {
        TestEndpoint far = endOf(request(near, NOTHING).id());
        far.id.accept(NOTHING, 1, 1);
        expect(nearChannel, Kind.ESTABLISHED);
        expect(farChannel, Kind.ESTABLISHED);
        return new Testbed.Pair(near, far);
    }

    CmEvent next(CmChannel channel) {
        bed.await("an event of the connection manager", () -> bed.isReadable(channel.descriptor()));
        return Objects.requireNonNull(channel.poll(), "The channel was readable, but empty.");
    }

    CmEvent expect(CmChannel channel, Kind kind) {
        CmEvent event = next(channel);
        assertThat(event.kind()).as("with status %d", event.status()).isEqualTo(kind);
        return event;
    }
}
