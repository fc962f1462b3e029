package io.farwire.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Node;
import io.farwire.contract.TestTransport;
import io.farwire.testkit.Child;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** The {@link Service} in another JVM, to kill or freeze. */
final class PeerProcess implements AutoCloseable {
    private final Child child;

    /** Returns at once, so that several can start side by side. It listens for each of the carriers. */
    PeerProcess(List<TestTransport> carriers) {
        this(carriers, 1);
    }

    /** Holds several peers: nodes that share nothing but their fate. */
    PeerProcess(List<TestTransport> carriers, int peers) {
        String[] arguments = Stream.concat(
                        Stream.of(String.valueOf(peers)), carriers.stream().map(TestTransport::anyPort))
                .toArray(String[]::new);
        List<String> flags = List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData");
        child = Child.start(Child.javaCommand(flags, PeerProcess.class, arguments));
    }

    String address(TestTransport testTransport) {
        return address(testTransport, 0);
    }

    String address(TestTransport testTransport, int peer) {
        String scheme =
                testTransport.anyPort().substring(0, testTransport.anyPort().indexOf('/'));
        return child.awaitLine(ready(peer) + scheme).substring(ready(peer).length());
    }

    long pinnedKib() throws IOException {
        return Footprint.pinnedKib(child.pid());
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

    private static String ready(int peer) {
        return "peer " + peer + " is listening on ";
    }

    static void main(String[] arguments) throws IOException {
        for (int peer = 0; peer < Integer.parseInt(arguments[0]); peer++) {
            Node node = TestTransport.TCP.open("wait=sleep", "max-connections=10000");
            Service.announceRegion(node);
            for (String address : List.of(arguments).subList(1, arguments.length)) {
                System.out.println(ready(peer) + Service.listen(node, address).address());
            }
        }
        // The pipe closes even if the test's JVM is killed.
        System.in.readAllBytes();
        System.exit(0);
    }
}
