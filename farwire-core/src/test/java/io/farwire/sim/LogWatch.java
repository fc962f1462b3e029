package io.farwire.sim;

import java.util.function.Consumer;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Hears the warnings that Farwire logs on this thread. A loop swallows what its tasks throw, and only logs it. */
public final class LogWatch extends java.util.logging.Handler implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger("io.farwire");

    private final long thread = Thread.currentThread().threadId();
    private final Consumer<LogRecord> onWarning;

    public LogWatch(Consumer<LogRecord> onWarning) {
        this.onWarning = onWarning;
        LOG.addHandler(this);
        LOG.setUseParentHandlers(false);
    }

    @Override
    public void publish(LogRecord entry) {
        if (entry.getLongThreadID() == thread && entry.getLevel().intValue() >= Level.WARNING.intValue()) {
            onWarning.accept(entry);
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        LOG.removeHandler(this);
        LOG.setUseParentHandlers(true);
    }
}
