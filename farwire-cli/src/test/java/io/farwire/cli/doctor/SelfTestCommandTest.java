package io.farwire.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.WaitPolicy;
import io.farwire.cli.Farwire;
import io.farwire.cli.Main;
import io.farwire.cli.common.Service;
import io.farwire.internal.selftest.SelfTestServer;
import io.farwire.testkit.Child;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Fault;
import io.farwire.testkit.InProcess;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import io.farwire.testkit.Wire;
import io.farwire.testkit.WireTest;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SelfTestCommandTest {
    @Test
    void withoutTheLibraryTheDoctorSaysWhatToInstallAndTheSelfTestFails() {
        try (Child doctor = withoutLibrary("doctor")) {
            assertThat(doctor.awaitSuccess().stdout()).doesNotContain("No problems found");
            assertThat(doctor.stdout().lines().toList().getLast())
                    .contains("cannot be reached over RDMA", "libabsent.so cannot be loaded", "Install libibverbs1");
        }
        Farwire.assertFails(withoutLibrary("doctor", "--self-test"), 1, "nothing to test", "Install libibverbs1");
    }

    private static Child withoutLibrary(String... arguments) {
        return Child.start(Child.javaCommand(List.of("-Dfarwire.verbs.library=libabsent.so"), Main.class, arguments));
    }

    @Test
    @RdmaTest
    void aloneItPassesAndPrintsATable() throws Exception {
        String table = selfTestOf(Lab.device().name()).withStatus(0).stdout();

        assertThat(table)
                .contains("Self-test of " + Lab.device().name() + " port 1", "The self-test passed on 1 port.")
                .containsPattern("WRITE, 1 MiB +ok +[0-9.]+ [num]?s +[0-9.]+ [KMG]iB/s\n  READ")
                .containsPattern("Failover +ok +[0-9]")
                .containsPattern("Revocation +ok");
        assertThat(table.contains("Revoked key      ok")).isNotEqualTo(Lab.driver() == Driver.SIW);
    }

    @Test
    @RdmaTest
    @OnlyOn(guest = true)
    void itPassesUnderTheUsualLimitOnLockedMemory() {
        List<String> limited = new ArrayList<>(List.of(
                "env",
                "FARWIRE_WAIT=sleep",
                "FARWIRE_RDMA_DEVICE=" + Lab.device().name()));
        limited.addAll(Farwire.lockingAtMost(8 << 20));
        try (Child doctor = Farwire.launch(limited, "doctor", "--self-test")) {
            assertThat(doctor.awaitSuccess().stdout()).contains("limited to 8 MiB", "The self-test passed");
        }
    }

    @Test
    @WireTest
    void againstAServerOnAnotherHostItPassesAndGivesWhatAReportNeeds(Wire wire) throws Exception {
        if (wire.host() == 1) {
            try (Child serve = Farwire.launch(List.of(), "serve", Lab.ipv4().getHostAddress() + ":0", "--wait=sleep")) {
                wire.tell("address", Farwire.address(serve));
                wire.tell("key", Farwire.key(serve));
                wire.barrier("tested");
            }
            return;
        }
        String json = selfTestOf(Lab.device().name(), wire.hear("address"), "--key", wire.hear("key"), "--json")
                .withStatus(0)
                .stdout();
        assertThat(json)
                .hasLineCount(1)
                .startsWith("{\"passed\":true")
                .doesNotContain("\"passed\":false")
                .contains(
                        "\"driver\":\"" + Lab.driver().name().toLowerCase(Locale.ROOT),
                        "\"firmware\":",
                        "\"max_inline_bytes\":",
                        "\"kernel\":\"" + System.getProperty("os.version"),
                        "\"name\":\"Revocation\"");
        wire.barrier("tested");
    }

    @Test
    @RdmaTest
    @OnlyOn(value = Driver.RXE, guest = true)
    void aNarrowPathFailsWithItsCause() throws Exception {
        try (Fault _ = Lab.narrowRouter();
                Node server = Node.open(Settings.builder()
                        .waitPolicy(WaitPolicy.SLEEP)
                        .set("rdma.device", "card2")
                        .build())) {
            Listener listener = server.listen("127.0.0.1:0", applicant -> {
                Service.SELF_TEST.admit(applicant, "");
                return new SelfTestServer(server, () -> true, () -> {});
            });

            InProcess doctor =
                    selfTestOf("card1", listener.address().toString()).withStatus(1);

            assertThat(doctor.stdout()).containsPattern("Full-MTU packet +FAILED\n +The network drops packets");
            assertThat(doctor.stderr()).as(doctor.stdout()).contains("failed 1 check.");
        }
    }

    private static InProcess selfTestOf(String device, String... arguments) throws Exception {
        System.setProperty("farwire.rdma.device", device);
        // An emulated guest's driver gets no time while a loop spins.
        System.setProperty("farwire.wait", "sleep");
        try {
            return Farwire.runHere(Stream.concat(Stream.of("doctor", "--self-test"), Stream.of(arguments))
                    .toArray());
        } finally {
            System.clearProperty("farwire.rdma.device");
            System.clearProperty("farwire.wait");
        }
    }
}
