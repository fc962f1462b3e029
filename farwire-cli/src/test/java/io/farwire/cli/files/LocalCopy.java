package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** A real sender and a real receiver, joined by calls in place of a connection. */
final class LocalCopy {
    /** From both ends, in the latest transfer. */
    final List<String> warnings = new CopyOnWriteArrayList<>();

    final List<Exclusion> exclusions = new ArrayList<>();
    boolean overwrite;
    boolean followLinks;
    String destination = "";
    Callable<?> afterEachRead = () -> null;
    /** How many of the sender's messages arrive before the connection breaks. */
    int messagesUntilCut = Integer.MAX_VALUE;

    private final Path into;
    private final Queue<byte[]> answered = new ArrayDeque<>();
    private final AnswerWriter answers = new AnswerWriter(
            message -> {
                if (message[0] == Answer.ANSWERS) {
                    answered.add(message);
                }
            },
            warnings::add);

    LocalCopy(Path into) {
        this.into = into;
    }

    TransferTotals send(Path... paths) throws IOException {
        return send(Stream.of(paths)
                .<Sources.Root>map(path -> new Sources.Tree(path, false))
                .toList());
    }

    TransferTotals send(List<Sources.Root> roots) throws IOException {
        warnings.clear();
        answered.clear();
        long warnedBefore = answers.warnings();
        var sources = new Sources(roots, followLinks, exclusions);
        TransferTotals sent;
        try (TreeStore store = openStore()) {
            var writer = new RecordWriter(new Calls(new RecordParser(store)));
            sent = new TreeReader(writer, new AnswerReader(answered::remove), new Watcher()).send(sources, destination);
        }
        return sent.plusFlawed(answers.warnings() - warnedBefore);
    }

    /** Stores records that no sender need have made. */
    void store(RecordedMessages tape) throws IOException {
        warnings.clear();
        try (TreeStore store = openStore()) {
            tape.play(new RecordParser(store));
        } finally {
            answers.flush();
        }
    }

    TreeStore openStore() throws Failure {
        return new TreeStore(into, overwrite, answers, Runnable::run);
    }

    private final class Calls implements RecordWriter.Messages {
        private final byte[] next = new byte[Records.MAX_MESSAGE_BYTES];
        private final RecordParser parser;
        private int sent;

        Calls(RecordParser parser) {
            this.parser = parser;
        }

        @Override
        public ByteBuffer take() {
            return ByteBuffer.wrap(next);
        }

        @Override
        public void send(int length) throws Failure {
            if (sent++ == messagesUntilCut) {
                messagesUntilCut = Integer.MAX_VALUE;
                throw new Failure("The connection broke.");
            }
            try {
                parser.parse(ByteBuffer.wrap(next, 0, length));
            } catch (IOException e) {
                throw Failure.cannot("store", e);
            }
            answers.flush();
        }
    }

    private final class Watcher implements TreeReader.Observer {
        @Override
        public void advanced(long bytes) {
            try {
                afterEachRead.call();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }

        @Override
        public void settled(long size) {}

        @Override
        public void warn(String complaint) {
            warnings.add(complaint);
        }
    }
}
