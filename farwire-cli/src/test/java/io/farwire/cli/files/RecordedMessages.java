package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** A sender's messages, kept in memory. */
final class RecordedMessages implements RecordWriter.Messages {
    final List<byte[]> messages = new ArrayList<>();
    final RecordWriter writer = new RecordWriter(this);
    private final byte[] next = new byte[4096];

    @Override
    public ByteBuffer take() {
        return ByteBuffer.wrap(next);
    }

    @Override
    public void send(int length) {
        messages.add(Arrays.copyOf(next, length));
    }

    RecordedMessages enter(String name) throws IOException {
        writer.enter(name.getBytes(UTF_8), 0755);
        return this;
    }

    /** Starts a file, and leaves it unfinished. */
    RecordedMessages begin(String name, String content) throws IOException {
        writer.begin(name.getBytes(UTF_8), 0644);
        writer.data(writer.space().put(content.getBytes(UTF_8)));
        return this;
    }

    RecordedMessages file(String name, String content) throws IOException {
        begin(name, content).writer.end();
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
