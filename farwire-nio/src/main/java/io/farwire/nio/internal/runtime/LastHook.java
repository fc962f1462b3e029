package io.farwire.nio.internal.runtime;

import io.farwire.spi.Adapters;
import jdk.internal.access.SharedSecrets;

/** Runs something at exit after the program's own shutdown hooks, which may still be using their connections. */
public final class LastHook {
    /** The JVM runs ten slots in order, of which the JDK uses the first three. */
    private static final int LAST_SLOT = 9;

    private LastHook() {}

    public static void add(Runnable action) {
        try {
            SharedSecrets.getJavaLangAccess().registerShutdownHook(LAST_SLOT, true, action);
        } catch (LinkageError | InternalError | IllegalStateException _) {
            // The package is not exported, or the slot is taken. Beside the program's hooks is better than never.
            addBesideTheOthers(action);
        }
    }

    private static void addBesideTheOthers(Runnable action) {
        try {
            Runtime.getRuntime().addShutdownHook(Adapters.daemon("farwire-nio-exit", action));
        } catch (IllegalStateException _) {
            // The exit has begun.
        }
    }
}
