package io.farwire.examples.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Lab;
import io.farwire.testkit.PortsApartFromTcp;
import io.farwire.testkit.RdmaTest;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The examples against rdma-core's C programs, in both roles. An example throws unless its side went right. */
@RdmaTest
@ExtendWith(PortsApartFromTcp.class)
class InteroperationTest {
    private final String address = Lab.ipv4().getHostAddress();

    @Test
    void ourClientPingsTheCServer() throws Exception {
        try (Child server = Child.start("stdbuf", "-oL", "rping", "-s", "-v", "-a", address, "-p", "17471")) {
            awaitListener("17471");
            Rping.main(new String[] {"client", address, "17471", "3"});
            server.awaitLine("server ping data: java-ping-2");
        }
    }

    @Test
    void theCClientPingsOurServer() throws Exception {
        Future<?> server = serve(Rping::main, "17472");
        try (Child client =
                Child.start("rping", "-c", "-v", "-V", "-C", "3", "-S", "5000", "-a", address, "-p", "17472")) {
            assertThat(client.awaitSuccess().output())
                    .contains("ping data: rdma-ping-2")
                    .doesNotContain("mismatch");
        }
        server.get();
    }

    @Test
    void ourClientTalksToRdmaServer() throws Exception {
        try (Child server = Child.start("rdma_server", "-s", address, "-p", "17473")) {
            awaitListener("17473");
            Exchange.main(new String[] {"client", address, "17473"});
            assertThat(server.awaitSuccess().stdout()).contains("rdma_server: end 0");
        }
    }

    @Test
    void rdmaClientTalksToOurServer() throws Exception {
        Future<?> server = serve(Exchange::main, "17474");
        assertThat(Child.run("rdma_client", "-s", address, "-p", "17474")).contains("rdma_client: end 0");
        server.get();
    }

    private interface Program {
        void main(String[] arguments) throws Exception;
    }

    private Future<?> serve(Program example, String port) {
        var server = new FutureTask<Void>(() -> {
            example.main(new String[] {"server", address, port});
            return null;
        });
        Thread.ofPlatform().daemon().start(server);
        awaitListener(port);
        return server;
    }

    /** The C servers do not say when they listen, so this asks the kernel. */
    private static void awaitListener(String port) {
        Await.until(
                "a listener on port " + port,
                () -> Child.run("rdma", "resource", "show", "cm_id")
                        .lines()
                        .anyMatch(line -> line.contains("LISTEN") && line.contains(":" + port)));
    }
}
