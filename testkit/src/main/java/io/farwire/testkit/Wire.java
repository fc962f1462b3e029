package io.farwire.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;

/**
 * One guest's side of a {@link WireTest}. The guests talk through a folder that they share, so all of this works while
 * the wire is cut. Each name serves once in a test. Addresses come from {@link Lab}.
 */
public final class Wire {
    private static final String END = "end-of-test";

    /** The other guest may be far behind, and a test's own timeout ends a wait sooner. */
    private static final Duration TIMEOUT = Duration.ofHours(1);

    private final Path folder;
    private final int host;

    Wire(Path folder, int host) {
        this.folder = folder;
        this.host = host;
    }

    /** This guest's number: 1 or 2. */
    public int host() {
        return host;
    }

    /** Returns once both guests have reached the barrier of this name. */
    public void barrier(String name) {
        tell(name, "");
        hear(name);
    }

    /** Leaves a value, such as a port number, for the other guest to {@link #hear}. */
    public void tell(String name, Object value) {
        try {
            Files.createDirectories(folder);
            Path draft = Files.writeString(folder.resolve(name + ".draft" + host), value.toString());
            if (Files.exists(note(name, host))) {
                throw new IllegalStateException("This test has already used the name '" + name + "'.");
            }
            Files.move(draft, note(name, host), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits for the value that the other guest tells under this name. Fails at once if its test ends without. */
    public String hear(String name) {
        int peer = 3 - host;
        Path note = note(name, peer);
        // The harness leaves this file when a guest's tests are over, whether or not its JVM survived.
        Path gone = folder.resolveSibling("gone." + peer);
        String what = "'" + name + "' from host " + peer;
        Await.until(what, TIMEOUT, () -> Files.exists(note) || Files.exists(note(END, peer)) || Files.exists(gone));
        try {
            return Files.readString(note);
        } catch (IOException e) {
            throw new AssertionError("The other guest's test ended before " + what, e);
        }
    }

    void end() {
        barrier(END);
    }

    private Path note(String name, int author) {
        return folder.resolve(name + "." + author);
    }
}
