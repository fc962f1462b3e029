package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.cli.common.Service;
import io.farwire.testkit.Await;
import io.farwire.testkit.Recording;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecordedFilesTest {
    @Test
    void aReceiverStoresTheRecordedTreeAndSaysSo(@TempDir Path into) throws Exception {
        Files.writeString(into.resolve("kept"), "");
        Files.writeString(into.resolve("taken"), "");
        var tape = new RecordedMessages();
        tape.enter("photos").begin("notes.txt", 8, "hello").writer.hole(3);
        tape.writer.end();
        tape.begin("lost", "half").writer.abandon();
        tape.symlink("soft", "../x").writer.leave();
        tape.hardLink("hard", "photos", "notes.txt");
        tape.writer.offerFile("kept".getBytes(UTF_8), tape.attributes, 0);
        tape.writer.offerFile("taken".getBytes(UTF_8), tape.attributes, 0);
        tape.writer.same();
        tape.writer.different();
        tape.writer.finish(1);

        try (var recording = new Recording("files");
                Node node = Node.open();
                var inbox = new TestReceiver(node, "tcp://127.0.0.1:0", into);
                Connection sender = node.connect(
                        inbox.address().toString(),
                        Handler.blocking(),
                        recording.pass("sender", Service.FILES.greeting()))) {
            assertThat(recording.pass("receiver", sender.greeting())).startsWith(Service.FILES.greeting());
            sender.send(recording.pass("sender", tape.messages.getFirst()));
            assertThat(next(sender, recording)).startsWith(Answer.WARNING);
            assertThat(next(sender, recording)).startsWith(Answer.ANSWERS);
            assertThat(TransferResult.decode(next(sender, recording))).isEqualTo(TransferResult.STORED);

            var others = new AnswerWriter(message -> recording.pass("receiver", message), _ -> {});
            others.answer(Answer.REFUSED);
            others.answer(Answer.REPLACEABLE);
            others.digest(ContentDigest.of(into.resolve("hard"), 8, _ -> {}));
            others.answer(Answer.PARTIAL);
            others.length(5);
            others.flush();
            TransferResult full = TransferResult.failed("The disk is full.");
            assertThat(TransferResult.decode(recording.pass("receiver", full.encode())))
                    .isEqualTo(full);
        }
        assertThat(into.resolve("hard")).content(UTF_8).isEqualTo("hello\0\0\0");
        assertThat(Trees.list(into.resolve("photos"))).containsExactly("notes.txt", "soft");
    }

    private static byte[] next(Connection sender, Recording recording) throws Exception {
        try (Message message = sender.receive(Await.DEADLINE)) {
            return recording.pass("receiver", message.toByteArray());
        }
    }
}
