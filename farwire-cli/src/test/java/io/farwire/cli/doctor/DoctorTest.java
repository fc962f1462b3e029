package io.farwire.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.cli.Farwire;
import io.farwire.cli.Main;
import io.farwire.cli.common.Service;
import io.farwire.testkit.Child;
import io.farwire.testkit.Lab;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DoctorTest {
    @TempDir
    Path folder;

    @Test
    void itSaysWhatWouldBeChosenAndWhereEachSettingCameFrom() throws IOException {
        Path keys = Files.writeString(folder.resolve("keys"), "SECRET-0123456789");
        try (Child doctor = farwire(Map.of("FARWIRE_MAX_MESSAGE", "1g"), "doctor", "--key-file", keys.toString())) {
            assertThat(doctor.awaitSuccess().stdout())
                    .contains(
                            "With a peer on this host: shm.",
                            "max-message = 1 GiB, from the environment variable FARWIRE_MAX_MESSAGE.",
                            "key-file = " + keys + ", from the command line.",
                            "1 shared key.")
                    .doesNotContain("SECRET");
        }
    }

    @Test
    void jsonIsOneObjectAndNothingElse() {
        try (Child doctor = farwire(Map.of("FARWIRE_NATIVE", "no"), "doctor", "--json")) {
            assertThat(doctor.awaitSuccess().stdout())
                    .hasLineCount(1)
                    .startsWith("{\"transport\":\"tcp\",\"same_host_transport\":\"tcp\"");
        }
    }

    @Test
    void aBadSettingIsOneLineAndAFailure() {
        try (Child doctor = farwire(Map.of("FARWIRE_WIAT", "spin"), "doctor")) {
            assertThat(doctor.awaitExit()).isEqualTo(1);
            assertThat(doctor.stderr()).hasLineCount(1).contains("FARWIRE_WAIT");
        }
    }

    @Test
    void anUnrelatedVariableIsListedAndStopsNothing() {
        try (Child doctor = farwire(Map.of("FARWIRE_VERSION", "0.1.0"), "doctor")) {
            assertThat(doctor.awaitSuccess().stdout()).contains("FARWIRE_VERSION is not a setting, and is ignored.");
        }
    }

    @Test
    void itExplainsWhyAPeerGotItsTransport() throws IOException {
        try (Node node = Node.open(Settings.builder().transports(Transport.TCP).build());
                Listener listener = node.listen("127.0.0.1:0");
                Child doctor = farwire(Map.of(), "doctor", listener.address().toString())) {
            assertThat(doctor.awaitSuccess().stdout())
                    .contains("Using tcp with", "Passed over shm", "Passed over rdma");
        }
    }

    @Test
    void itReachesServe() {
        try (Child serve = farwire(Map.of(), "serve", "127.0.0.1:0")) {
            String address = serve.awaitLine(Service.LISTENING).substring(Service.LISTENING.length());
            try (Child doctor = farwire(Map.of(), "doctor", address.strip(), "--json")) {
                assertThat(doctor.awaitSuccess().stdout()).hasLineCount(1).startsWith("{\"transport\":\"shm\"");
            }
        }
    }

    @Test
    void aPeerThatWantsAKeyIsAFailureWithItsCode() throws IOException {
        try (Node node = Node.open(Settings.builder().key(new byte[32]).build());
                Listener listener = node.listen("127.0.0.1:0");
                Child doctor = farwire(Map.of(), "doctor", listener.address().toString(), "--json")) {
            assertThat(doctor.awaitExit()).isEqualTo(1);
            assertThat(doctor.stdout()).startsWith("{\"error\":{\"code\":\"AUTHENTICATION\"");
            assertThat(doctor.stderr()).hasLineCount(1).contains("key");
        }
    }

    @Test
    @RdmaTest
    void itFindsTheCardAndItsAddress() throws Exception {
        Lab.Device device = Lab.device();
        System.setProperty("farwire.rdma.device", device.name());
        try {
            assertThat(Farwire.runHere("doctor").withStatus(0).stdout())
                    .contains("With a peer on another host: rdma.")
                    .containsPattern("starting with " + device.name() + " port 1 .*(RoCE v2|iWARP|InfiniBand)")
                    .containsPattern(device.ipv4().getHostAddress() + "/\\d+ on " + device.networkInterface());
        } finally {
            System.clearProperty("farwire.rdma.device");
        }
    }

    private static Child farwire(Map<String, String> environment, String... arguments) {
        ProcessBuilder builder = new ProcessBuilder(Child.javaCommand(List.of(), Main.class, arguments));
        builder.environment().putAll(environment);
        return Child.start(builder);
    }
}
