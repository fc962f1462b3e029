package io.farwire.cli;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.farwire.testkit.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the page on Kubernetes says, as far as it can be shown without a cluster. */
class PodTest {
    /** Shares only the network and the image, as the containers of a pod may. */
    private static final String CONTAINER = "exec unshare --map-root-user --mount --pid --ipc --uts --kill-child"
            + " --mount-proc sh -c 'mount -t tmpfs -o size=4k none /dev/shm && exec \"$@\"' sh \"$@\"";

    private static final String OLD_KEY = "0123456789abcdef-old";
    private static final String NEW_KEY = "0123456789abcdef-new";

    @TempDir
    Path folder;

    @Test
    void containersThatShareOnlyTheirNetworkUseSharedMemory() throws IOException {
        try (Child trial = Child.start("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "true")) {
            assumeTrue(trial.awaitExit() == 0, "This machine does not allow namespaces.");
        }
        Path file = Files.writeString(folder.resolve("file"), "text");

        try (Child receiver = Farwire.inShell(CONTAINER, "receive", "127.0.0.1:0", "--into", folder.resolve("in"));
                Child sender = Farwire.inShell(CONTAINER, "send", file, "--to", Farwire.address(receiver), "--json")) {
            assertThat(Farwire.field(sender, "transport")).isEqualTo("shm");
            assertThat(folder.resolve("in/file")).hasContent("text");
        }
    }

    @Test
    void aListenerFollowsAMountedSecretAsItChanges() throws IOException {
        Path secret = Files.createDirectory(folder.resolve("secret"));
        publish(secret, "..1", OLD_KEY);
        Path key = Files.createSymbolicLink(secret.resolve("key"), Path.of("..data/key"));
        Path file = Files.writeString(folder.resolve("file"), "text");

        try (Child receiver =
                Farwire.start("receive", "127.0.0.1:0", "--into", folder.resolve("in"), "--key-file", key)) {
            String address = Farwire.address(receiver);
            publish(secret, "..2", NEW_KEY);

            Farwire.assertFails(Farwire.start("send", file, "--to", address, "--key", OLD_KEY), 1, "key");
            assertThat(folder.resolve("in/file")).doesNotExist();
            try (Child sender = Farwire.start("send", file, "--to", address, "--key", NEW_KEY)) {
                sender.awaitSuccess();
            }
            assertThat(folder.resolve("in/file")).hasContent("text");
        }
    }

    /** The kubelet writes each version to a new folder, and then renames a link to it over {@code ..data}. */
    private static void publish(Path secret, String version, String key) throws IOException {
        Files.writeString(Files.createDirectory(secret.resolve(version)).resolve("key"), key);
        Path link = Files.createSymbolicLink(secret.resolve("..data_tmp"), Path.of(version));
        Files.move(link, secret.resolve("..data"), ATOMIC_MOVE);
    }
}
