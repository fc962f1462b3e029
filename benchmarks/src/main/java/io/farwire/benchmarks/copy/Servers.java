package io.farwire.benchmarks.copy;

import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.Tools;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Starts the two servers. Each listens only on loopback, stores into the inbox, and runs until the suite ends. */
final class Servers {
    private static final String LISTENING = "listening on ";

    private Servers() {}

    /** Installs the command in that folder, with its ahead-of-time cache, and returns its path. */
    static String install(Path folder) {
        Path built = Project.root().resolve("farwire-cli/target/farwire/farwire");
        Child.run("cp", "-r", built.toString(), folder.toString());
        try (Child making = Child.start(folder.resolve("bin/farwire-make-cache").toString())) {
            making.awaitExit(Duration.ofMinutes(10));
            making.awaitSuccess();
        }
        return folder.resolve("bin/farwire").toString();
    }

    /** Returns the receiver's address. */
    static String farwire(Bench bench, String command, Path inbox) {
        Child receiver = Child.start(command, "receive", "127.0.0.1:0", "--into", inbox.toString());
        bench.atEnd(receiver::close);
        return receiver.awaitLine(LISTENING).substring(LISTENING.length());
    }

    /** Returns the URL of the daemon's one module. */
    static String rsync(Bench bench, Path inbox) throws IOException {
        Path config = Files.writeString(inbox.resolveSibling("rsyncd.conf"), """
                use chroot = no
                reverse lookup = no
                log file = %s
                [inbox]
                path = %s
                read only = no
                %s
                """.formatted(
                        inbox.resolveSibling("rsyncd.log"),
                        inbox,
                        // Root's daemon would otherwise store as nobody.
                        Files.getAttribute(inbox, "unix:uid").equals(0) ? "uid = 0\ngid = 0" : ""));
        int port = Tools.freePort();
        Child daemon = Child.start(
                "rsync", "--daemon", "--no-detach", "--address=127.0.0.1", "--port=" + port, "--config=" + config);
        bench.atEnd(daemon::close);
        Await.until("rsync's daemon listens", () -> !daemon.isAlive() || Tools.isListening(port));
        if (!daemon.isAlive()) {
            throw new IllegalStateException("rsync's daemon did not start: " + daemon);
        }
        return "rsync://127.0.0.1:" + port + "/inbox/";
    }
}
