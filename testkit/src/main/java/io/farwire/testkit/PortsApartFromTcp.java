package io.farwire.testkit;

import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * For tests that drive the connection manager themselves. On iWARP it may choose a port that an earlier test's TCP
 * socket still holds, and only the core then tries another. So in a guest these get ports that no other test uses.
 */
public final class PortsApartFromTcp implements BeforeAllCallback {
    private static final int ABOVE_THE_USUAL_RANGE = 61_000;
    private static final int LAST_PORT = 65_535;

    /** For JUnit. */
    public PortsApartFromTcp() {}

    @Override
    public void beforeAll(ExtensionContext tests) {
        if (Lab.inGuest()) {
            // The store closes the fault after the class's last test.
            tests.getStore(ExtensionContext.Namespace.create(getClass()))
                    .put(tests.getUniqueId(), Lab.confinePorts(ABOVE_THE_USUAL_RANGE, LAST_PORT));
        }
    }
}
