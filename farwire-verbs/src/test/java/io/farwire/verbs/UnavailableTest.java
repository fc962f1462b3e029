package io.farwire.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.farwire.testkit.Child;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class UnavailableTest {
    @Test
    void aMissingLibraryIsAnAnswerThatNamesThePackage() {
        assertThat(probe("-Dfarwire.verbs.library=/missing/libibverbs.so", "-Dfarwire.verbs.cm.library=/missing/cm.so"))
                .contains(
                        "reason: RDMA is unavailable, because /missing/libibverbs.so cannot be loaded. Install libibverbs1")
                .contains("devices: []", "fork: UNKNOWN")
                .contains("open: RDMA is unavailable, because /missing/libibverbs.so")
                .contains("channel: RDMA is unavailable, because /missing/cm.so cannot be loaded. Install librdmacm1");
    }

    @Test
    void anotherOperatingSystemIsAnAnswer() {
        assertThat(probe("-Dos.name=Plan 9"))
                .contains("reason: RDMA is unavailable, because RDMA needs 64-bit Linux, and this is Plan 9")
                .contains("devices: []");
    }

    @Test
    void deniedNativeAccessIsAnAnswerThatNamesTheFlag() {
        List<String> command = new ArrayList<>(Child.javaCommand(List.of("--illegal-native-access=deny"), Probe.class));
        command.removeIf(word -> word.startsWith("--enable-native-access"));
        assertThat(Child.run(command.toArray(String[]::new)))
                .contains(
                        "reason: RDMA is unavailable, because the JVM denies native access. Start it with --enable-native-access");
    }

    @Test
    void thereIsAReasonExactlyWhenThereIsNoDevice() {
        assertThat(Verbs.unavailableReason().isPresent())
                .isEqualTo(Verbs.deviceNames().isEmpty());
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> Verbs.open("no-such-device"))
                .withMessageContaining("no RDMA device")
                .satisfies(e -> assertThat(e.errno()).isEqualTo(Errno.ENODEV));
    }

    private static String probe(String... flags) {
        return Child.run(Child.javaCommand(List.of(flags), Probe.class).toArray(String[]::new));
    }

    static final class Probe {
        private Probe() {}

        static void main() {
            System.out.println("reason: " + Verbs.unavailableReason().orElse("none"));
            System.out.println("devices: " + Verbs.deviceNames());
            System.out.println("fork: " + Verbs.forkSafety());
            report("open", () -> Verbs.open("any").close());
            report("channel", () -> CmChannel.open().close());
        }

        private static void report(String what, Runnable attempt) {
            try {
                attempt.run();
            } catch (VerbsException e) {
                System.out.println(what + ": " + e.getMessage());
            }
        }
    }
}
