package io.farwire.internal.runtime.os;

import io.farwire.FarwireException;
import io.farwire.verbs.Errno;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How near this process is to its limit on open descriptors.  */
public final class Descriptors {
    private static final Pattern SOFT_LIMIT = Pattern.compile("Max open files +(\\d{1,9}) ");

    private Descriptors() {}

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
            String message = "Could not open a node. " + Errnos.advice(whichLimit(failure));
            throw new UncheckedIOException(
                    message, new FarwireException(FarwireException.Code.LOCAL_ERROR, message, failure));
        }
    }

    /** Which limit on descriptors the JDK has met, which it tells only in words. */
    public static Errno whichLimit(Throwable shortage) {
        Throwable cause = shortage.getCause();
        if (cause != null) {
            return whichLimit(cause);
        }
        return String.valueOf(shortage.getMessage()).contains("in system") ? Errno.ENFILE : Errno.EMFILE;
    }

    private static void openAtOnce(File file, int count) throws IOException {
        if (count > 0) {
            try (var _ = new FileInputStream(file)) {
                openAtOnce(file, count - 1);
            }
        }
    }
}
