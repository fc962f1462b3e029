package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import io.farwire.cli.files.Sources.Entry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.util.Arrays;
import java.util.function.LongConsumer;

/**
 * Settles the offer of a file: compares it with what the receiver holds, and reads what that lacks straight into
 * outgoing messages. After an exception that is no {@link Failure}, the caller has yet to abandon the file.
 */
final class ContentSender {
    private final RecordWriter writer;
    private final AnswerReader answers;
    private final LongConsumer progress;

    ContentSender(RecordWriter writer, AnswerReader answers, LongConsumer progress) {
        this.writer = writer;
        this.answers = answers;
        this.progress = progress;
    }

    /** Returns whether the receiver will have the file. If not, the receiver says why. */
    boolean send(Entry entry, Answer answer) throws IOException {
        long size = entry.stat().size();
        switch (answer) {
            case REFUSED -> {
                writer.abandon();
                return false;
            }
            case ACCEPTED -> copy(entry, 0);
            case PARTIAL -> {
                long length = answers.length(size);
                copy(entry, startsAsReceivers(entry, length) ? length : 0);
            }
            case PRESENT, REPLACEABLE -> {
                // One byte more shows up a file that is longer than it says, as those in /proc are.
                boolean same = startsAsReceivers(entry, size + 1);
                requireUnchanged(entry);
                if (same) {
                    writer.same();
                } else if (answer == Answer.REPLACEABLE) {
                    copy(entry, 0);
                } else {
                    writer.different();
                    return false;
                }
            }
        }
        return true;
    }

    /** Sends a stream to its end, and returns true. */
    boolean send(byte[] name, ReadableByteChannel input) throws IOException {
        writer.begin(name, 0, 0);
        for (ByteBuffer space = writer.space(); read(input, space); space = writer.space()) {
            add(space);
        }
        writer.end();
        return true;
    }

    /** The loss of the receiver closes the input, and is then the failure to report. */
    private boolean read(ReadableByteChannel input, ByteBuffer space) throws IOException {
        try {
            return input.read(space) >= 0;
        } finally {
            answers.requireReceiver();
        }
    }

    private boolean startsAsReceivers(Entry entry, long length) throws IOException {
        byte[] ours;
        try (SourceFile file = open(entry)) {
            ours = ContentDigest.of(file, length, bytes -> {
                answers.requireReceiver();
                progress.accept(bytes);
            });
        } catch (IOException e) {
            // The next answer lies behind it.
            answers.digest();
            throw e;
        }
        return Arrays.equals(ours, answers.digest());
    }

    /** Reads to the end, not to the stated size, which in /proc and /sys is not the real one. */
    private void copy(Entry entry, long kept) throws IOException {
        try (SourceFile file = open(entry)) {
            writer.begin(entry.name(), kept, file.dataFrom(kept));
            long position = kept;
            for (long hole = kept; ; ) {
                if (position == hole) {
                    position = skipHole(file, position);
                    hole = file.nextHole(position);
                }
                ByteBuffer space = writer.space();
                int length = file.read(space.limit((int) Math.min(space.limit(), hole - position)), position);
                if (length < 0) {
                    break;
                }
                position += length;
                if (position > entry.stat().size()) {
                    requireUnchanged(entry);
                }
                add(space);
            }
        }
        requireUnchanged(entry);
        writer.end();
    }

    private long skipHole(SourceFile file, long position) throws Failure {
        long data = file.nextData(position);
        if (data > position) {
            writer.hole(data - position);
        }
        return data;
    }

    private void add(ByteBuffer filled) {
        progress.accept(filled.position());
        writer.data(filled);
    }

    private static SourceFile open(Entry entry) throws IOException {
        return new SourceFile(entry.path(), entry.stat().size(), entry.options());
    }

    private static void requireUnchanged(Entry entry) throws IOException {
        if (!Stat.of(entry.path(), entry.options()).isUnchangedSince(entry.stat())) {
            throw new IOException("It changed while it was being read. Send it again once it is still.");
        }
    }
}
