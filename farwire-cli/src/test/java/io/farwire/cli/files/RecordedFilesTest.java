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
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecordedFilesTest {
    @Test
    void aReceiverStoresTheRecordedTreeAndSaysSo(@TempDir Path into) throws Exception {
        RecordedMessages tape = new RecordedMessages()
                .enter("photos")
                .file("notes.txt", "hello")
                .begin("lost", "half");
        tape.writer.abandon();
        tape.writer.leave();
        tape.file("empty", "").writer.finish(1);

        try (var recording = new Recording("files");
                Node node = Node.open();
                var inbox = new TestReceiver(node, "tcp://127.0.0.1:0", into);
                Connection sender = node.connect(
                        inbox.address().toString(),
                        Handler.blocking(),
                        recording.pass("sender", Service.FILES.greeting()))) {
            assertThat(recording.pass("receiver", sender.greeting())).startsWith(Service.FILES.greeting());
            sender.send(recording.pass("sender", tape.messages.getFirst()));
            try (Message result = sender.receive(Await.DEADLINE)) {
                assertThat(TransferResult.decode(recording.pass("receiver", result.toByteArray())))
                        .isEqualTo(TransferResult.STORED);
            }
            TransferResult full = TransferResult.failed("The disk is full.");
            assertThat(TransferResult.decode(recording.pass("receiver", full.encode())))
                    .isEqualTo(full);
        }
        assertThat(into.resolve("empty")).isEmptyFile();
        assertThat(into.resolve("photos/notes.txt")).content(UTF_8).isEqualTo("hello");
        assertThat(into.resolve("photos/lost")).doesNotExist();
    }
}
