package io.farwire.contract;

import static io.farwire.Access.READ;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.payload;

import io.farwire.Node;
import io.farwire.Region;
import io.farwire.testkit.Child;
import java.io.IOException;
import java.util.List;

/** A process that answers requests with themselves and announces a region, until its standard input ends. */
final class Owner {
    static final long REGION = 1;
    static final int REGION_BYTES = 64 * KIB;

    private Owner() {}

    /** The address that {@code owner} listens on for the carrier. */
    static String address(Child owner, TestTransport testTransport) {
        return owner.awaitLine(testTransport.address(testTransport.host(), 0).replaceFirst("0$", ""));
    }

    public static void main(String[] arguments) throws IOException {
        try (Node node = TestTransport.RDMA.open()) {
            Region region = node.allocateRegion(REGION_BYTES);
            region.segment().copyFrom(payload(1, REGION_BYTES));
            region.announceToAll(REGION, 0, REGION_BYTES, READ);
            for (TestTransport testTransport : List.of(TestTransport.RDMA, TestTransport.RDMACM)) {
                System.out.println(
                        node.listen(testTransport.anyPort(), _ -> Peer.echo()).address());
            }
            System.in.readAllBytes();
        }
    }
}
