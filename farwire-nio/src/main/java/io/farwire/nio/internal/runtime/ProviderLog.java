package io.farwire.nio.internal.runtime;

import io.farwire.spi.Adapters;
import java.util.Locale;
import java.util.function.Supplier;

/**
 * The provider's lines on standard error. They bypass the program's logging, which may itself use sockets, and which
 * an operator should not have to configure. Writing one never throws.
 */
public enum ProviderLog {
    WARN,
    INFO,
    DEBUG;

    static ProviderLog named(String level) {
        return switch (level.strip().toLowerCase(Locale.ROOT)) {
            case "", "warn" -> WARN;
            case "info" -> INFO;
            case "debug" -> DEBUG;
            default -> {
                warn("FARWIRE_LOG must be warn, info or debug, not \"" + level + "\".");
                yield INFO;
            }
        };
    }

    public static void warn(String text) {
        print(() -> text);
    }

    /** For a failure that the provider goes on after. */
    public static void failed(String what, Throwable failure) {
        print(() -> what + " failed: " + failure);
    }

    private static void print(Supplier<String> text) {
        try {
            System.err.println("farwire: " + Adapters.printable(text.get()));
        } catch (Throwable _) {
            // Standard error can be the program's own code, and there is nowhere else to report it.
        }
    }

    public void info(Supplier<String> text) {
        if (this != WARN) {
            print(text);
        }
    }

    public void debug(Supplier<String> text) {
        if (this == DEBUG) {
            print(text);
        }
    }
}
