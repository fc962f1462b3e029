package io.farwire.internal.runtime.log;

import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/**
 * A line that reports a failure which its caller must outlive. Keep it in a static field: even a string constant takes heap on its first use,
 * which in a catch block may be just when there is none. Reporting never throws.
 */
public final class FailureLog {
    private final Level level;
    private final String message;

    private FailureLog(Level level, String message) {
        this.level = level;
        this.message = message;
    }

    public static FailureLog debug(String message) {
        return new FailureLog(Level.DEBUG, message);
    }

    public static FailureLog warning(String message) {
        return new FailureLog(Level.WARNING, message);
    }

    public static FailureLog error(String message) {
        return new FailureLog(Level.ERROR, message);
    }

    public void report(Throwable cause) {
        report(null, cause);
    }

    /** As the other, where the subject takes the place of the message's {@code %s}. */
    public void report(@Nullable Object subject, Throwable cause) {
        try {
            Log.write(level, subject == null ? message : message.formatted(subject), cause);
        } catch (Throwable _) {
            // There is nowhere left to report it.
        }
    }
}
