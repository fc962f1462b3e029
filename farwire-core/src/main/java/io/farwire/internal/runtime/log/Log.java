package io.farwire.internal.runtime.log;

import java.lang.System.Logger.Level;
import java.time.ZoneId;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The library's log. It never throws: a logger is the application's code, and error paths must outlive it. What was caught goes to a
 * {@link FailureLog}.
 */
public final class Log {
    private static final System.Logger LOGGER = System.getLogger("io.farwire");

    private Log() {}

    /**
     * Loads what the JDK's logger reads from disk for its first line. If that line came while the process was out of
     * descriptors, time zones would fail to load, and stay broken for the whole JVM.
     */
    public static void prepare() {
        var _ = ZoneId.systemDefault().getRules();
    }

    public static void debug(Supplier<String> message) {
        try {
            if (LOGGER.isLoggable(Level.DEBUG)) {
                write(Level.DEBUG, message.get(), null);
            }
        } catch (Throwable _) {
            // There is nowhere left to report it.
        }
    }

    public static void info(String message) {
        write(Level.INFO, message, null);
    }

    public static void warn(String message) {
        write(Level.WARNING, message, null);
    }

    public static void warn(String message, Throwable cause) {
        write(Level.WARNING, message, cause);
    }

    static void write(Level level, String message, @Nullable Throwable cause) {
        try {
            LOGGER.log(level, message, cause);
        } catch (Throwable _) {
            // There is nowhere left to report it.
        }
    }
}
