package io.farwire.internal.runtime.os;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.farwire.FarwireException;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How near this process is to its limit on open descriptors. One thread at a time may use an instance. */
public final class Descriptors {
    private static final int RLIMIT_NOFILE = 7;
    private static final int F_DUPFD_CLOEXEC = 1030;
    private static final Pattern SOFT_LIMIT = Pattern.compile("Max open files +(\\d{1,9}) ");

    private final Kernel kernel = new Kernel();

    /** The soft limit, which can change while the process runs. Zero if the kernel will not say. */
    public int limit() {
        long result = kernel.call(Syscall.PRLIMIT64, 0, RLIMIT_NOFILE, 0, kernel.scratch.address(), 0);
        long soft = result < 0 ? 0 : kernel.scratch.get(JAVA_LONG, 0);
        return soft < 0 ? Integer.MAX_VALUE : (int) Math.min(soft, Integer.MAX_VALUE);
    }

    /** The soft limit, found with no native call. {@link Integer#MAX_VALUE} where the system does not show it. */
    public static int limitInProcFs() {
        try (InputStream limits = new FileInputStream("/proc/self/limits")) {
            Matcher line = SOFT_LIMIT.matcher(new String(limits.readAllBytes(), StandardCharsets.US_ASCII));
            return line.find() ? Integer.parseInt(line.group(1)) : Integer.MAX_VALUE;
        } catch (IOException unknown) {
            return Integer.MAX_VALUE;
        }
    }

    /**
     * Checks that some more can be opened, with no native call and without loading anything.
     *
     * @throws UncheckedIOException around a {@code LOCAL_ERROR}
     */
    public static void requireSpare(int count) {
        File file = new File("/dev/null");
        try {
            if (file.canRead()) {
                openAtOnce(file, count);
            }
        } catch (IOException failure) {
            String message = "Could not open a node. " + Errno.EMFILE.advice();
            throw new UncheckedIOException(
                    message, new FarwireException(FarwireException.Code.LOCAL_ERROR, message, failure));
        }
    }

    private static void openAtOnce(File file, int count) throws IOException {
        if (count > 0) {
            try (var _ = new FileInputStream(file)) {
                openAtOnce(file, count - 1);
            }
        }
    }

    /**
     * The number that the next descriptor would get, or {@link Integer#MAX_VALUE} if there is none. The kernel gives
     * out the lowest free number, so at least that many are open.
     *
     * @param open any descriptor that is open, and is not a file with locks
     */
    public int lowestFree(int open) {
        long copy = kernel.call(Syscall.FCNTL, open, F_DUPFD_CLOEXEC, 0, 0, 0);
        if (copy < 0) {
            return Integer.MAX_VALUE;
        }
        Kernel.close((int) copy);
        return (int) copy;
    }
}
