package io.farwire.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Transport;
import io.farwire.testkit.Lab;
import io.farwire.testkit.Project;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

class ExamplesTest {
    @Test
    void theReadmeShowsTheEchoExampleAsItIs() throws IOException {
        String readme = Files.readString(Project.root().resolve("README.md"));
        String shown = readme.split("```java\n", 2)[1].split("```", 2)[0];
        Path source = Project.root().resolve("examples/src/main/java/io/farwire/examples/Echo.java");

        assertThat(shown).contains("node.listen");
        assertThat(Files.readString(source)).containsIgnoringWhitespaces(shown);
    }

    @Nested
    class OverSharedMemory extends ExamplesContract {
        OverSharedMemory() {
            super(Transport.SHM, "localhost");
        }
    }

    @Nested
    class OverTcp extends ExamplesContract {
        OverTcp() {
            super(Transport.TCP, "tcp://localhost");
        }
    }

    @Nested
    @RdmaTest
    class OverRdma extends ExamplesContract {
        OverRdma() {
            super(Transport.RDMA, "rdma://" + Lab.ipv4().getHostAddress());
        }
    }
}
