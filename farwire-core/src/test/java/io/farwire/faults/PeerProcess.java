package io.farwire.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Node;
import io.farwire.contract.Carrier;
import io.farwire.testkit.Child;
import java.io.IOException;
import java.util.List;

/** The {@link Service} in another JVM, to kill or freeze. */
final class PeerProcess implements AutoCloseable {
    private static final String READY = "listening on ";

    private final Child child;

    /** Returns at once, so that several can start side by side. It listens for each of the carriers. */
    PeerProcess(List<Carrier> carriers) {
        String[] addresses = carriers.stream().map(Carrier::anyPort).toArray(String[]::new);
        List<String> flags = List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData");
        child = Child.start(Child.javaCommand(flags, PeerProcess.class, addresses));
    }

    String address(Carrier carrier) {
        String scheme = carrier.anyPort().substring(0, carrier.anyPort().indexOf('/'));
        return child.awaitLine(READY + scheme).substring(READY.length());
    }

    void signal(Child.Signal signal) {
        child.signal(signal);
    }

    /** Kills it, if need be. */
    @Override
    public void close() {
        child.close();
        assertThat(child.stderr()).as("the peer's complaints").isEmpty();
    }

    static void main(String[] addresses) throws IOException {
        try (Node node = Carrier.TCP.open("wait=sleep", "max-connections=10000")) {
            Service.announceRegion(node);
            for (String address : addresses) {
                System.out.println(READY + Service.listen(node, address).address());
            }
            // The pipe closes even if the test's JVM is killed.
            System.in.readAllBytes();
        }
    }
}
