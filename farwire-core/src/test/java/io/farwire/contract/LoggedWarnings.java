package io.farwire.contract;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects Farwire's warnings, which is where a loop reports what it has survived. */
public final class LoggedWarnings extends java.util.logging.Handler implements AutoCloseable {
    private final Logger logger = Logger.getLogger("io.farwire");
    private final BlockingQueue<String> lines = new LinkedBlockingQueue<>();

    private final List<String> allowed = new CopyOnWriteArrayList<>();
    private final BlockingQueue<LogRecord> stalls = new LinkedBlockingQueue<>();

    public LoggedWarnings() {
        logger.addHandler(this);
        logger.setUseParentHandlers(false);
    }

    /** A busy or emulated machine can stall any loop, so these are kept apart. */
    public BlockingQueue<LogRecord> stalls() {
        return stalls;
    }

    /** For a fault that may or may not be noticed: lines with this text are dropped from now on. */
    public void allow(String text) {
        allowed.add(text);
    }

    public String next() throws InterruptedException {
        return Outcomes.next(lines);
    }

    public List<String> take() {
        List<String> taken = new ArrayList<>();
        lines.drainTo(taken);
        return taken;
    }

    @Override
    public void publish(LogRecord entry) {
        if (entry.getMessage().contains("has been stalled")) {
            stalls.add(entry);
        } else if (entry.getLevel().intValue() >= Level.WARNING.intValue()
                && allowed.stream().noneMatch(entry.getMessage()::contains)) {
            lines.add(entry.getMessage() + (entry.getThrown() == null ? "" : ": " + entry.getThrown()));
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        logger.setUseParentHandlers(true);
        logger.removeHandler(this);
    }
}
