package io.farwire.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;

/** Two ends on one device, joined through the connection manager step by step. Each has its own event channel. */
final class Link implements AutoCloseable {
    static final byte[] NO_DATA = {};

    final End client;
    final End server;
    final CmChannel clientEvents = CmChannel.open();
    final CmChannel serverEvents = CmChannel.open();
    final CmId listener = serverEvents.createId();
    final CmId clientId = clientEvents.createId();
    CmId serverId;

    Link(Lab.Device device, InetAddress address) {
        client = new End(device.name());
        server = new End(device.name());
        listener.bind(new InetSocketAddress(address, 0));
        listener.listen(8);
    }

    static Link listening(Lab.Device device) {
        return new Link(device, device.ipv4());
    }

    static Link connected(Lab.Device device) throws InterruptedException {
        Link link = listening(device);
        link.request(NO_DATA);
        link.accept(NO_DATA);
        return link;
    }

    void resolve(InetSocketAddress remote) throws InterruptedException {
        clientId.resolveAddress(new InetSocketAddress(remote.getAddress(), 0), remote, Await.DEADLINE);
        expect(clientEvents, CmEvent.Type.ADDR_RESOLVED);
        clientId.resolveRoute(Duration.ofSeconds(10));
        expect(clientEvents, CmEvent.Type.ROUTE_RESOLVED);
    }

    /** Returns the request as the listener sees it. */
    CmEvent request(byte[] privateData) throws InterruptedException {
        resolve(listener.localAddress());
        clientId.connect(client.pair, CmParameters.DEFAULT, privateData);
        CmEvent request = expect(serverEvents, CmEvent.Type.CONNECT_REQUEST);
        serverId = request.id();
        return request;
    }

    /** Returns the answer as the client sees it. */
    CmEvent accept(byte[] privateData) throws InterruptedException {
        serverId.accept(server.pair, CmParameters.DEFAULT, privateData);
        CmEvent answer = expect(clientEvents, CmEvent.Type.ESTABLISHED);
        expect(serverEvents, CmEvent.Type.ESTABLISHED);
        return answer;
    }

    void assertCarriesAMessage() throws InterruptedException {
        server.postReceive(1, 0, 64);
        client.sendText("hello");
        assertThat(server.next().status(0)).isEqualTo(CompletionStatus.SUCCESS);
        assertThat(server.text(0, server.done.length(0))).isEqualTo("hello");
    }

    static CmEvent expect(CmChannel channel, CmEvent.Type type) throws InterruptedException {
        CmEvent event = channel.await(Await.DEADLINE);
        assertThat(event).extracting(CmEvent::type).as("%s", event).isEqualTo(type);
        return event;
    }

    @Override
    public void close() {
        client.close();
        server.close();
        clientEvents.close();
        serverEvents.close();
    }
}
