package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.Objects;

/** Reads what a walk finds straight into outgoing messages. What cannot be read whole is reported and left out. */
final class TreeReader implements Sources.Visitor {
    /** Learns how the reading goes. */
    interface Observer {
        void advanced(long bytes);

        void skipped(String complaint);
    }

    private final RecordWriter writer;
    private final Observer observer;
    private long skipped;

    TreeReader(RecordWriter writer, Observer observer) {
        this.writer = writer;
        this.observer = observer;
    }

    /** Sends everything, and returns the totals. See {@link Sources#walk} for {@code destination}. */
    TransferTotals send(Sources sources, String destination) throws IOException {
        sources.walk(this, destination);
        return writer.finish(skipped);
    }

    @Override
    public void enter(byte[] name, int mode) throws IOException {
        writer.enter(name, mode);
    }

    @Override
    public void leave() throws IOException {
        writer.leave();
    }

    @Override
    public void file(Path path, byte[] name, PosixFileAttributes attributes) throws IOException {
        FileChannel file;
        try {
            file = FileChannel.open(path);
        } catch (IOException e) {
            skip(path, Failure.reason(e));
            return;
        }
        try (file) {
            writer.begin(name, Records.mode(attributes.permissions()));
            writer.expect(attributes.size());
            if (copy(file, path, attributes)) {
                writer.end();
            } else {
                writer.abandon();
            }
        }
    }

    @Override
    public void skip(Path path, String reason) {
        skipped++;
        observer.skipped("Skipped '" + path + "': " + reason);
    }

    /** Reads to the end, not to the stated size, which in /proc and /sys is not the real one. */
    private boolean copy(FileChannel file, Path path, BasicFileAttributes before) throws IOException {
        for (long total = 0; ; ) {
            ByteBuffer space = writer.space();
            try {
                int length = file.read(space);
                total += Math.max(length, 0);
                if ((length < 0 || total > before.size()) && hasChanged(path, before)) {
                    skip(path, "It changed while it was being read. Send it again once it is still.");
                    return false;
                }
                if (length < 0) {
                    return true;
                }
            } catch (IOException e) {
                skip(path, Failure.reason(e));
                return false;
            }
            observer.advanced(space.position());
            writer.data(space);
        }
    }

    private static boolean hasChanged(Path path, BasicFileAttributes before) throws IOException {
        BasicFileAttributes now = Files.readAttributes(path, BasicFileAttributes.class);
        return now.size() != before.size()
                || !now.lastModifiedTime().equals(before.lastModifiedTime())
                || !Objects.equals(now.fileKey(), before.fileKey());
    }
}
