package io.farwire.testkit;

/** A fault in force in a lab guest. Closing it repairs the guest; closing it again does nothing. */
public final class Fault implements AutoCloseable {
    private final Runnable repair;
    private boolean repaired;

    Fault(Runnable repair) {
        this.repair = repair;
    }

    @Override
    public void close() {
        if (!repaired) {
            repaired = true;
            repair.run();
        }
    }
}
