package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Terminal;
import java.io.File;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;

/** The space that one file is still to take. All of a process's count together, so that two senders are not promised the same. */
final class Reservation {
    private static final AtomicLong PROMISED = new AtomicLong();

    private long bytes;

    /** Replaces any earlier amount, or throws with the figures. */
    void take(long wanted, Path folder, String shown) throws Failure {
        use(bytes);
        if (wanted == 0) {
            return;
        }
        File disk = folder.toFile();
        long free = disk.getUsableSpace();
        for (long others = PROMISED.get(); wanted <= free - others; others = PROMISED.get()) {
            if (PROMISED.compareAndSet(others, others + wanted)) {
                bytes = wanted;
                return;
            }
        }
        // Some file systems give no figures.
        if (disk.getTotalSpace() > 0) {
            long others = PROMISED.get();
            throw new Failure(
                    "There is not enough space for '%s': it needs %s, and %s is free%s. Make room, or receive into another folder."
                            .formatted(
                                    shown,
                                    Terminal.size((double) wanted),
                                    Terminal.size((double) free),
                                    others == 0
                                            ? ""
                                            : ", of which other files that are arriving need "
                                                    + Terminal.size((double) others)));
        }
    }

    static boolean isAnyHeld() {
        return PROMISED.get() > 0;
    }

    boolean covers(long wanted) {
        return wanted <= bytes;
    }

    /** So many bytes have been written, or never will be. */
    void use(long written) {
        long covered = Math.min(written, bytes);
        bytes -= covered;
        PROMISED.addAndGet(-covered);
    }
}
