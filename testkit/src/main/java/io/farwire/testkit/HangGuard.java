package io.farwire.testkit;

import java.time.Duration;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.PreInterruptCallback;
import org.junit.jupiter.api.extension.PreInterruptContext;

/**
 * Ends the JVM when a test that timed out ignores JUnit's interrupt, as one that spins or is stuck in a native call
 * does. Abandoning its thread is no way out: tests must run on the thread that owns their fixtures.
 */
public final class HangGuard implements PreInterruptCallback {
    private static final Duration GRACE = Duration.ofSeconds(Long.getLong("testkit.graceSeconds", 30));

    @Override
    public void beforeThreadInterrupt(PreInterruptContext interrupt, ExtensionContext test) {
        Thread guard = Thread.ofPlatform().daemon().name("hang-guard").start(() -> haltAfterGrace(test));
        // JUnit closes what the store holds once the test is over.
        test.getStore(ExtensionContext.Namespace.create(HangGuard.class)).put(guard, (AutoCloseable) guard::interrupt);
    }

    private static void haltAfterGrace(ExtensionContext test) {
        try {
            Thread.sleep(GRACE);
        } catch (InterruptedException testEnded) {
            return;
        }
        System.err.println("HUNG " + test.getUniqueId() + " timed out and ignores interrupts. Ending this JVM.");
        ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
        Runtime.getRuntime().halt(1);
    }
}
