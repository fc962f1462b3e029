package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Signals;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.time.Duration;

/** Standard input as a source. Ctrl-C also ends the program that feeds it, and that end must not pass for the end of the data. */
final class StandardInput implements ReadableByteChannel {
    /** The signal is here before the producer has died, but the JVM acts on it from threads that it has yet to wake or start. */
    private static final Duration SIGNAL_DELAY = Duration.ofMillis(500);

    private final ReadableByteChannel input = new FileInputStream(FileDescriptor.in).getChannel();

    @Override
    public int read(ByteBuffer target) throws IOException {
        int count = input.read(target);
        if (count < 0 && isInterrupted()) {
            throw new Failure("Interrupted, so the input may not be whole, and is not stored.");
        }
        return count;
    }

    private static boolean isInterrupted() {
        try {
            return Signals.arriveWithin(SIGNAL_DELAY);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return true;
        }
    }

    @Override
    public boolean isOpen() {
        return input.isOpen();
    }

    /** It ends a read that waits. */
    @Override
    public void close() throws IOException {
        input.close();
    }
}
