package io.farwire.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Address;
import io.farwire.Node;
import io.farwire.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.OptionalLong;

/** Runs a benchmark in this JVM, for its checks and not for its figures. */
final class ShortRun {
    private ShortRun() {}

    static Result run(Node node, String to, Transport transport, Plan plan, long count)
            throws IOException, InterruptedException {
        try (var client = new Client(node, Address.parse(to))) {
            assertThat(client.connection().transport()).isEqualTo(transport);
            Result result = new Benchmark(plan, Duration.ofMillis(5), Duration.ofMillis(50), OptionalLong.of(count))
                    .run(client);
            assertThat(result.count()).isEqualTo(count);
            assertThat(result.hasTimes()).isEqualTo(plan.kind() != Kind.RATE && plan.kind() != Kind.BANDWIDTH);
            return result;
        }
    }
}
