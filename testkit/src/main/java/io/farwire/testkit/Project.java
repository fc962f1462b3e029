package io.farwire.testkit;

import java.nio.file.Files;
import java.nio.file.Path;

/** Where the checkout under test lies. */
public final class Project {
    private Project() {}

    /** The folder that holds the root pom. Tests start somewhere below it, and {@code ./bench} names it. */
    public static Path root() {
        Path start = Path.of(System.getProperty("testkit.root", "")).toAbsolutePath();
        for (Path folder = start; folder != null; folder = folder.getParent()) {
            if (Files.exists(folder.resolve("lab/rdma-vm"))) {
                return folder;
            }
        }
        throw new IllegalStateException("Run the tests from inside the checkout, not from " + start);
    }
}
