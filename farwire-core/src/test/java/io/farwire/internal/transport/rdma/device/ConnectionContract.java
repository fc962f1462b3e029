package io.farwire.internal.transport.rdma.device;

import static io.farwire.internal.transport.rdma.device.CmExchange.NOTHING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.farwire.internal.transport.rdma.device.CmEvent.Kind;
import io.farwire.verbs.Errno;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/** What every fabric does with ports and the connection manager. */
interface ConnectionContract {
    Testbed bed();

    private static byte[] noise(int length) {
        return TestEndpoint.fill(MemorySegment.ofArray(new byte[length]), length);
    }

    @Test
    default void aFabricDescribesItsPortAndOpensEachCardOnce() {
        Testbed.Site site = bed().near;
        Port port = site.port();

        assertThat(site.fabric().whyUnavailable()).isEmpty();
        assertThat(port.mtuBytes()).isIn(256, 512, 1024, 2048, 4096);
        if (port.linkLayer() == Port.LinkLayer.ETHERNET) {
            assertThat(port.gids()).extracting(Gid::address).contains(site.address());
            assertThat(port.gids()).noneMatch(gid -> gid.interfaceName().isEmpty());
        } else {
            assertThat(port.lid()).isPositive();
        }
        RdmaDevice card = site.fabric().open(site.device());
        assertThat(card.info().completionMeansPlaced()).isNotEqualTo(port.iwarp());
        assertThat(new CmExchange(bed()).resolve().id.card()).isSameAs(card);
        assertThatExceptionOfType(DeviceException.class)
                .isThrownBy(() -> site.fabric().open("absent0"))
                .matches(failure -> failure.errno() == Errno.ENODEV);
    }

    @Test
    default void privateDataAndAddressesReachThePeer() {
        var dialogue = new CmExchange(bed());
        TestEndpoint near = dialogue.resolve();
        CmEvent request = dialogue.request(near, noise(CmId.MAX_CONNECT_BYTES));
        dialogue.endOf(request.id()).id.accept(noise(CmId.MAX_ACCEPT_BYTES), 1, 1);
        CmEvent established = dialogue.expect(dialogue.nearChannel, Kind.ESTABLISHED);

        assertThat(request.listener()).isSameAs(dialogue.listener);
        assertThat(request.privateData()).startsWith(noise(CmId.MAX_CONNECT_BYTES));
        assertThat(request.initiatorDepth()).isPositive();
        assertThat(request.responderDepth()).isPositive();
        assertThat(request.id().remoteAddress()).isEqualTo(near.id.localAddress());
        assertThat(near.id.remoteAddress()).isEqualTo(dialogue.address);
        assertThat(established.id()).isSameAs(near.id);
        assertThat(established.privateData()).startsWith(noise(CmId.MAX_ACCEPT_BYTES));
    }

    @Test
    default void dataCanArriveBeforeTheAcceptorHasSeenEstablished() {
        var dialogue = new CmExchange(bed());
        TestEndpoint near = dialogue.resolve();
        TestEndpoint far = dialogue.endOf(dialogue.request(near, NOTHING).id());
        far.receive(1, 0, 8);
        near.receive(2, 0, 8);
        far.id.accept(NOTHING, 1, 1);
        dialogue.expect(dialogue.nearChannel, Kind.ESTABLISHED);
        near.pair.send(3, 0);
        near.post(8, 8);
        far.expect(1, CompletionStatus.SUCCESS);
        far.id.notifyEstablished();
        far.send(4, 0, 8);

        near.expect(2, CompletionStatus.SUCCESS);
        dialogue.expect(dialogue.farChannel, Kind.ESTABLISHED);
    }

    @Test
    default void aRejectionCarriesItsReason() {
        var dialogue = new CmExchange(bed());
        dialogue.request(dialogue.resolve(), NOTHING).id().reject(noise(CmId.MAX_REJECT_BYTES));
        CmEvent event = dialogue.expect(dialogue.nearChannel, Kind.REJECTED);

        assertThat(event.privateData()).startsWith(noise(CmId.MAX_REJECT_BYTES));
        assertRefused(event.status(), CmEvent.REJECTED_BY_PEER);
    }

    @Test
    default void aPortWithNoListenerRefuses() {
        var dialogue = new CmExchange(bed());
        TestEndpoint near = dialogue.resolve();
        dialogue.listener.close();
        int status;
        try {
            near.id.connect(NOTHING, 1, 1, CmExchange.RETRIES);
            status = dialogue.expect(dialogue.nearChannel, Kind.REJECTED).status();
        } catch (DeviceException refused) {
            status = -refused.errno().code();
        }

        assertRefused(status, CmEvent.NO_LISTENER);
    }

    private void assertRefused(int status, int reason) {
        if (bed().near.port().iwarp()) {
            assertThat(Errno.of(-status)).isIn(Errno.ECONNREFUSED, Errno.ECONNRESET);
        } else {
            assertThat(status).isEqualTo(reason);
        }
    }

    @Test
    default void aPortTakesOneListener() {
        var dialogue = new CmExchange(bed());
        CmId second = bed().own(dialogue.farChannel.newId());

        assertThatExceptionOfType(DeviceException.class)
                .isThrownBy(() -> second.listen(dialogue.address, 1))
                .matches(failure -> failure.errno() == Errno.EADDRINUSE);
    }

    @Test
    default void aDisconnectReachesBothEndsAndFlushesThem() {
        var dialogue = new CmExchange(bed());
        var link = dialogue.establish();
        link.near().receive(1, 0, 8);
        link.far().receive(2, 0, 8);
        link.near().id.disconnect();
        dialogue.expect(dialogue.farChannel, Kind.DISCONNECTED);
        link.far().id.disconnect();

        dialogue.expect(dialogue.nearChannel, Kind.DISCONNECTED);
        link.near().expect(1, CompletionStatus.FLUSHED);
        link.far().expect(2, CompletionStatus.FLUSHED);
    }

    @Test
    default void closingDisconnectsThePeerAndCanBeRepeated() {
        var dialogue = new CmExchange(bed());
        var link = dialogue.establish();
        link.near().receive(1, 0, 8);
        link.near().close();
        link.near().close();

        dialogue.expect(dialogue.farChannel, Kind.DISCONNECTED);
        bed().settle();
        assertThat(dialogue.nearChannel.poll()).isNull();
    }

    @Test
    default void disconnectingWhatNeverConnectedFlushesIt() {
        TestEndpoint near = new CmExchange(bed()).resolve();
        near.receive(1, 0, 8);
        near.id.disconnect();

        near.expect(1, CompletionStatus.FLUSHED);
    }
}
