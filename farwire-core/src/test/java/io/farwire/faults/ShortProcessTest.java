package io.farwire.faults;

import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.Node;
import io.farwire.testkit.Child;
import io.farwire.verbs.Verbs;
import java.io.File;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A whole process that is really short of descriptors or threads, or has a call or its logger taken away. */
@EnabledOnOs(OS.LINUX)
class ShortProcessTest {
    @TempDir
    static Path folder;

    private static String jars = "";

    /** The library ships in jars, from which a class loads with no descriptor of its own. */
    @BeforeAll
    static void packTheLibrary() throws Exception {
        for (Class<?> type : List.of(Node.class, Verbs.class)) {
            Path code = Path.of(
                    type.getProtectionDomain().getCodeSource().getLocation().toURI());
            Path jar = Files.isDirectory(code) ? folder.resolve(type.getSimpleName() + ".jar") : code;
            if (!Files.exists(jar)) {
                ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
                assertThat(tool.run(System.out, System.err, "-c0f", jar.toString(), "-C", code.toString(), "io"))
                        .isZero();
            }
            jars += jar + File.pathSeparator;
        }
    }

    @ParameterizedTest
    @CsvSource({
        "beforeOpen, shm",
        "beforeFirstUse, shm",
        "beforeFirstUseWithKey, shm",
        "beforeFirstUseWithoutNativeCalls, tcp"
    })
    void aShortageOfDescriptorsAtFirstUseLeavesNothingBroken(String program, String transport) {
        try (Child child = start(program)) {
            assertThat(child.awaitSuccess().stdout().lines().filter(line -> !line.equals("listen: LOCAL_ERROR")))
                    .containsExactly("serves over " + transport, "RDMA: " + Verbs.unavailableReason());
            assertThat(child.stderr()).contains("The logger works.").doesNotContain("Error");
        }
    }

    @Test
    void silentUnauthenticatedPeersThatHoldTheLastDescriptorsKeepNobodyOut() throws Exception {
        List<Socket> crowd = new ArrayList<>();
        try (Child child = start("serveWithFewDescriptors");
                Node client = Node.open()) {
            int port = Integer.parseInt(child.awaitLine("port ").substring("port ".length()));
            while (crowd.size() < 500) {
                crowd.add(new Socket(InetAddress.getLoopbackAddress(), port));
            }

            try (Connection connection = client.connect("127.0.0.1:" + port)) {
                connection.request(new byte[1], DEADLINE).close();
            }

            child.stdin().close();
            assertThat(child.awaitSuccess().stderr()).contains("ulimit -n").doesNotContain("Error");
        } finally {
            for (Socket socket : crowd) {
                socket.close();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"loggerThrows", "noThreadForLoop", "noThreadForWorker", "noMemoryFiles"})
    void theNodeGoesOn(String program) {
        try (Child child = start(program)) {
            assertThat(child.awaitSuccess().stderr()).isEmpty();
        }
    }

    private static Child start(String program) {
        // A JVM in a container reads its limits from files, now and then, on threads of its own.
        List<String> flags = List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UseContainerSupport");
        List<String> java = Child.javaCommand(flags, ShortProcess.class, program);
        int classPath = java.indexOf("-cp") + 1;
        java.set(classPath, jars + java.get(classPath));
        List<String> command =
                new ArrayList<>(List.of("sh", "-c", "ulimit -n " + ShortProcess.DESCRIPTORS + " && exec \"$@\"", "sh"));
        command.addAll(java);
        return Child.start(command);
    }
}
