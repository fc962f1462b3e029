package io.farwire.nio;

import static io.farwire.nio.Io.expect;
import static io.farwire.nio.Io.say;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/** Many connects at once. */
final class Burst {
    private Burst() {}

    static void assertUpgradedAndFreed(ProviderFixture fixture, int count) throws IOException {
        // The first starts what a provider keeps for good.
        connectAndClose(fixture, 1);
        long descriptors = Lab.openDescriptors();
        connectAndClose(fixture, count);
        Await.until("the descriptors to be closed", () -> Lab.openDescriptors() <= descriptors);
    }

    private static void connectAndClose(ProviderFixture fixture, int count) throws IOException {
        try (fixture) {
            ServerSocketChannel server = fixture.listen();
            List<SocketChannel> clients = new ArrayList<>();
            while (clients.size() < count) {
                clients.add(fixture.open());
                clients.getLast().configureBlocking(false);
                clients.getLast().connect(server.getLocalAddress());
            }
            for (int i = 0; i < count; i++) {
                SocketChannel accepted = fixture.accept(server);
                say(accepted, accepted.getRemoteAddress().toString());
            }
            for (SocketChannel client : clients) {
                client.configureBlocking(true);
                assertThat(client.finishConnect()).isTrue();
                expect(fixture.checked(client), client.getLocalAddress().toString());
            }
        }
    }
}
