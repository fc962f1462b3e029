package io.farwire.integration;

import static io.farwire.integration.Launcher.finish;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Child;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The JDK's HTTP client against Jetty. */
class HttpTest {
    private static final Launcher FARWIRE = Launcher.sharedMemory().quick();
    private static final Launcher PLAIN = Launcher.plain().quick();

    private record Ends(Traffic client, Traffic server) {}

    @Test
    void twoEndsUnderFarwireRunMoveEveryBodyThroughSharedMemory() throws IOException {
        Ends ends = exchange(FARWIRE, FARWIRE);

        for (Traffic end : List.of(ends.client(), ends.server())) {
            assertThat(end.transports()).as(end.log()).containsOnly("shm");
            assertThat(end.sentOver("shm")).as(end.log()).isGreaterThan(JdkClient.BYTES);
            assertThat(end.receivedOver("shm")).as(end.log()).isGreaterThan(JdkClient.BYTES);
        }
    }

    @Test
    void jettyServesAPlainClientOverTcp() throws IOException {
        Traffic server = exchange(PLAIN, FARWIRE).server();

        assertThat(server.transports()).as(server.log()).containsOnly("tcp");
    }

    @Test
    void theClientReachesAPlainJettyOverTcp() throws IOException {
        Traffic client = exchange(FARWIRE, PLAIN).client();

        assertThat(client.transports()).as(client.log()).containsOnly("tcp");
    }

    private static Ends exchange(Launcher forClient, Launcher forServer) throws IOException {
        try (Child server = start(forServer, JettyServer.class, forServer.host())) {
            String uri = server.awaitLine("serving ").substring("serving ".length());
            Child client = finish(start(forClient, JdkClient.class, uri));
            assertThat(client.stdout()).contains("verified " + JdkClient.BYTES + "\n");
            server.stdin().close();
            return new Ends(
                    new Traffic(client.stderr()), new Traffic(finish(server).stderr()));
        }
    }

    private static Child start(Launcher launcher, Class<?> main, String argument) {
        return launcher.java(List.of("-cp", System.getProperty("java.class.path")), main.getName(), argument);
    }
}
