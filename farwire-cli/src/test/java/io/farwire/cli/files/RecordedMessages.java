package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A sender's messages, kept in memory. */
final class RecordedMessages implements RecordWriter.Messages {
    final List<byte[]> messages = new ArrayList<>();
    final RecordWriter writer = new RecordWriter(this);
    Attributes attributes = new Attributes(0755, Instant.ofEpochSecond(1_000_000_000, 5));
    private final byte[] next = new byte[8192];

    @Override
    public ByteBuffer take() {
        return ByteBuffer.wrap(next);
    }

    @Override
    public void send(int length) {
        messages.add(Arrays.copyOf(next, length));
    }

    RecordedMessages enter(String name) throws IOException {
        writer.enter(name.getBytes(UTF_8), attributes);
        return this;
    }

    /** Starts a file, and leaves it unfinished. */
    RecordedMessages begin(String name, String content) throws IOException {
        return begin(name, content.length(), content);
    }

    RecordedMessages begin(String name, long size, String content) throws IOException {
        writer.offerFile(name.getBytes(UTF_8), attributes, size);
        writer.begin(name.getBytes(UTF_8), 0, size);
        writer.data(writer.space().put(content.getBytes(UTF_8)));
        return this;
    }

    RecordedMessages file(String name, String content) throws IOException {
        begin(name, content).writer.end();
        return this;
    }

    RecordedMessages symlink(String name, String target) throws IOException {
        writer.symlink(name.getBytes(UTF_8), attributes, target.getBytes(UTF_8));
        return this;
    }

    RecordedMessages hardLink(String name, String... path) throws IOException {
        writer.offerAlias(name.getBytes(UTF_8));
        writer.hardLink(Stream.of(path).map(part -> part.getBytes(UTF_8)).toList());
        return this;
    }

    /** Everything so far, which must fit one message. */
    byte[] bytes() throws IOException {
        writer.flush();
        return messages.removeFirst();
    }

    Optional<TransferTotals> play(RecordParser parser) throws IOException {
        writer.flush();
        Optional<TransferTotals> finished = Optional.empty();
        while (!messages.isEmpty()) {
            finished = parser.parse(ByteBuffer.wrap(messages.removeFirst()));
        }
        return finished;
    }
}
