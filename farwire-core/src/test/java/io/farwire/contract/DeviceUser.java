package io.farwire.contract;

import io.farwire.Connection;
import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.testkit.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A process that uses RDMA with one node after another, and fails if a closed one has left anything of the kernel's. */
final class DeviceUser {
    private DeviceUser() {}

    public static void main(String[] arguments) throws Exception {
        for (TestTransport testTransport : List.of(TestTransport.RDMACM, TestTransport.RDMA, TestTransport.RDMACM)) {
            try (Node node = testTransport.open();
                    Listener listener = node.listen(testTransport.anyPort(), _ -> Peer.echo());
                    Connection connection = node.connect(listener.address())) {
                connection.request(new byte[100_000], Await.DEADLINE).close();
                if (held().isEmpty()) {
                    throw new AssertionError("An open node seems to hold nothing.");
                }
            }
            List<String> left = held();
            if (!left.isEmpty()) {
                throw new AssertionError("After " + testTransport + " the process still holds " + left);
            }
        }
    }

    private static List<String> held() throws IOException {
        List<String> held = new ArrayList<>(Files.readAllLines(Path.of("/proc/self/maps")));
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            for (Path descriptor : descriptors.toList()) {
                try {
                    held.add(Files.readSymbolicLink(descriptor).toString());
                } catch (NoSuchFileException _) {
                    // Another thread of the JVM has just closed it.
                }
            }
        }
        held.removeIf(name -> !name.matches(".*(infiniband|eventpoll|eventfd|librdmacm).*"));
        return held;
    }
}
