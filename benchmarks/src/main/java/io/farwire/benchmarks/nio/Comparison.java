package io.farwire.benchmarks.nio;

import io.farwire.benchmarks.nio.Deployment.Turn;
import io.farwire.integration.Launcher;
import io.farwire.testkit.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** One application with and without {@code farwire run}. The two take turns, and so meet the same machine. */
final class Comparison {
    static final int OURS = 0;
    static final int PLAIN = 1;

    interface Starter {
        Deployment start(Launcher launcher, Path scratch) throws IOException;
    }

    private static final List<Launcher> LAUNCHERS = List.of(Launcher.sharedMemory(), Launcher.plain());

    private final Starter starter;
    private final List<Deployment> sides = new ArrayList<>();
    private final List<Path> folders = new ArrayList<>();
    private int turnsTaken;

    Comparison(Starter starter) {
        this.starter = starter;
    }

    /** Gives each side so many turns, and returns their sums. A side starts with its first. */
    List<Turn> play(int turns) throws IOException, InterruptedException {
        Turn[] sums = {Turn.NONE, Turn.NONE};
        for (int end = turnsTaken + 2 * turns; turnsTaken < end; turnsTaken++) {
            // A, B, B, A: neither always inherits what the other left for the kernel to do.
            int side = (turnsTaken + 1) / 2 % 2;
            if (side == sides.size()) {
                folders.add(Files.createTempDirectory("farwire-bench"));
                sides.add(starter.start(LAUNCHERS.get(side), folders.getLast()));
            }
            sums[side] = sums[side].plus(sides.get(side).takeTurn());
        }
        requireSharedMemory();
        return List.of(sums);
    }

    private void requireSharedMemory() throws IOException {
        List<String> transports = sides.get(OURS).senders().stream()
                .flatMap(sender -> sender.transports().stream())
                .distinct()
                .toList();
        if (!transports.equals(List.of("shm"))) {
            throw new IllegalStateException("Under 'farwire run', connections used " + transports + ".");
        }
    }

    void close() {
        sides.forEach(Deployment::close);
        folders.forEach(folder -> Child.run("rm", "-rf", folder.toString()));
    }
}
