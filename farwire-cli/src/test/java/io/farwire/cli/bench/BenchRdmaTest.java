package io.farwire.cli.bench;

import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.cli.common.Service;
import io.farwire.testkit.Lab;
import io.farwire.testkit.RdmaTest;
import org.junit.jupiter.api.Test;

@RdmaTest
class BenchRdmaTest {
    @Test
    void everyKindChecksOut() throws Exception {
        String anyPort = "rdmacm://" + Lab.ipv4().getHostAddress() + ":0";
        var budget = new ServerBudget(64 << 20);
        try (Node node = Node.open(
                        Settings.builder().waitPolicy(WaitPolicy.SLEEP).build());
                Listener server = node.listen(anyPort, applicant -> {
                    Service.BENCH.admit(applicant, "");
                    return new BenchServer(node, budget, true);
                })) {
            for (Kind kind : Kind.values()) {
                ShortRun.run(node, server.address().toString(), Transport.RDMA, new Plan(kind, kind.defaultSize), 4);
            }
        }
    }
}
