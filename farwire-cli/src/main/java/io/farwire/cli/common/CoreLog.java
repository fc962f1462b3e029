package io.farwire.cli.common;

import java.text.MessageFormat;
import java.util.ResourceBundle;
import org.jspecify.annotations.Nullable;

/** Shows the library's warnings, and its news of paths, as the command's own: one line each, with no stack trace. */
public final class CoreLog extends System.LoggerFinder {
    /** For the service loader. */
    public CoreLog() {}

    @Override
    public System.Logger getLogger(String name, Module module) {
        return new Lines(name);
    }

    private record Lines(String name) implements System.Logger {
        @Override
        public String getName() {
            return name;
        }

        @Override
        public boolean isLoggable(Level level) {
            return level.getSeverity() >= (name.equals("io.farwire") ? Level.INFO : Level.WARNING).getSeverity();
        }

        @Override
        public void log(Level level, @Nullable ResourceBundle bundle, String message, @Nullable Throwable thrown) {
            if (isLoggable(level)) {
                Terminal.complain(thrown == null ? message : message + ": " + thrown);
            }
        }

        @Override
        public void log(Level level, @Nullable ResourceBundle bundle, String format, Object... values) {
            if (isLoggable(level)) {
                Terminal.complain(values == null || values.length == 0 ? format : MessageFormat.format(format, values));
            }
        }
    }
}
