package io.farwire.examples;

import static io.farwire.testkit.Await.DEADLINE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Access;
import io.farwire.Address;
import io.farwire.Buffer;
import io.farwire.ByteStream;
import io.farwire.Client;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Grant;
import io.farwire.Handler;
import io.farwire.Lane;
import io.farwire.LaneSubscriber;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.Message;
import io.farwire.MessagePublisher;
import io.farwire.MessageWriter;
import io.farwire.Node;
import io.farwire.Priority;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.ReplyHandler;
import io.farwire.SendResult;
import io.farwire.testkit.Await;
import io.farwire.testkit.Project;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Flow;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each snippet of the guide, word for word, with what it needs around it. */
class GuideTest {
    @AutoClose
    private final Node node = Node.open();

    private final Duration timeout = DEADLINE;
    private final Handler handler = (_, _) -> {};
    private final LongAdder total = new LongAdder();
    private String address = "localhost:0";

    @Test
    void everySnippetIsHere() throws IOException {
        String tests =
                Files.readString(Project.root().resolve("examples/src/test/java/io/farwire/examples/GuideTest.java"));
        List<String> snippets = Pattern.compile("(?s)```java\n(.*?)```")
                .matcher(Files.readString(Project.root().resolve("docs/guide.md")))
                .results()
                .map(block -> block.group(1))
                .toList();

        assertThat(snippets)
                .hasSizeGreaterThan(10)
                .allSatisfy(snippet -> assertThat(bare(tests)).contains(bare(snippet)));
    }

    private static String bare(String code) {
        return code.replaceAll("// .*", "").replaceAll("\\s", "");
    }

    private void serve(Handler server) throws FarwireException {
        address = node.listen(address, _ -> server).address().toString();
    }

    private Connection connectToEcho() throws Exception {
        serve(new Handler() {
            @Override
            public void onMessage(Connection from, Message message) {
                total.add(message.length());
            }

            @Override
            public void onRequest(Connection from, Message request) {
                from.reply(request.requestId(), request.segment());
            }
        });
        return node.connect(address);
    }

    @Test
    void blocking() throws Exception {
        // No other test picks ports at this loopback address.
        try (Listener probe = node.listen("127.0.17.2:0")) {
            address = probe.address().toString();
        }
        CompletableFuture<String> echoed = new CompletableFuture<>();
        Client client = node.client(
                List.of(Address.parse(address)),
                (from, message) -> {
                    echoed.complete(new String(message.toByteArray(), UTF_8));
                    from.close();
                },
                new byte[0]);
        var _ = client.connection(timeout).thenCompose(connection -> connection.sendAsync("hello".getBytes(UTF_8)));

        try (Listener listener = node.listen(address);
                Connection peer = listener.accept()) {
            for (Message message; (message = peer.receive()) != null; message.close()) {
                peer.send(message.segment());
            }
        }

        assertThat(echoed).isCompletedWithValue("hello");
    }

    @Test
    void inPlace() throws Exception {
        long sequence = 1;
        int price = 2;
        try (Connection peer = connectToEcho()) {
            MessageWriter writer = peer.newWriter();
            if (writer.tryClaim(12) == SendResult.ACCEPTED) {
                writer.putLong(sequence).putInt(price).commit();
            }
        }
        assertThat(total.sum()).isEqualTo(12);
    }

    @Test
    void callbacks() throws Exception {
        Listener listener = node.listen(address, applicant -> {
            if (applicant.greeting().length == 0) {
                throw applicant.refuse("Say which tenant you are.");
            }
            return (connection, message) -> total.add(message.getLong(0));
        });
        Connection client = node.connect(listener.address(), handler, "tenant-7".getBytes(UTF_8));

        client.send(MemorySegment.ofArray(new long[] {42}));
        client.close();
        assertThat(total.sum()).isEqualTo(42);
        assertThatThrownBy(() -> node.connect(listener.address())).hasMessageContaining("Say which tenant");
    }

    @Test
    void callerDriven() throws Exception {
        serve((_, _) -> total.increment());
        byte[] next = new byte[1000];
        int count = 10_000;

        try (Loop loop = node.newLoop();
                Connection peer = loop.connect(address, handler)) {
            for (int sent = 0; sent < count; ) {
                if (peer.trySend(next) == SendResult.ACCEPTED) {
                    sent++;
                }
                loop.poll();
            }
        }

        assertThat(total.sum()).isEqualTo(count);
    }

    @Test
    @SuppressWarnings("FutureReturnValueIgnored") // As the guide has it.
    void forwarding() throws Exception {
        Listener sink = node.listen("localhost:0");
        Connection to = node.connect(sink.address());
        serve(new Handler() {
            @Override
            public void onMessage(Connection from, Message message) {
                if (to.trySend(message) != SendResult.ACCEPTED) {
                    from.pause();
                    to.sendAsync(message.segment()).whenComplete((_, failure) -> {
                        if (failure == null) {
                            from.resume();
                        } else {
                            from.abort();
                        }
                    });
                }
            }
        });
        Connection source = node.connect(address);
        for (int number = 0; number < 200; number++) {
            source.sendAsync(ByteBuffer.allocate(64 << 10).put(0, (byte) number));
        }

        try (Connection end = sink.accept()) {
            for (int number = 0; number < 200; number++) {
                try (Message message = end.receive()) {
                    assertThat(message.getByte(0)).isEqualTo((byte) number);
                }
            }
        }
    }

    @Test
    void requests() throws Exception {
        Connection peer = connectToEcho();
        MemorySegment body = MemorySegment.ofArray(new byte[] {7});
        long context = 3;
        CompletableFuture<Long> called = new CompletableFuture<>();
        ReplyHandler replyHandler = new ReplyHandler() {
            @Override
            public void onReply(long given, Message answer) {
                called.complete(given + answer.getByte(0));
            }

            @Override
            public void onFailure(long given, FarwireException failure) {
                called.completeExceptionally(failure);
            }
        };

        Message reply = peer.request(body, timeout);
        CompletableFuture<Message> later = peer.requestAsync(body, timeout);
        SendResult result = peer.tryRequest(body, timeout, replyHandler, context);

        try (reply;
                Message second = later.get()) {
            assertThat(List.of(reply, second)).allMatch(answer -> answer.getByte(0) == 7);
        }
        assertThat(result).isEqualTo(SendResult.ACCEPTED);
        assertThat(called.get()).isEqualTo(10);
    }

    private static ByteBuffer search(ByteBuffer query, Duration limit) {
        return ByteBuffer.wrap(new byte[] {query.get(), (byte) limit.toHours()});
    }

    @Test
    void deadlines() throws Exception {
        Executor workers = Thread::startVirtualThread;
        Handler server = Handler.forRequests((client, request) -> {
            Message held = request.retain();
            workers.execute(() -> {
                try (held) {
                    if (!held.isCancelled()) {
                        client.reply(held.requestId(), search(held.asByteBuffer(), held.timeLeft()));
                    }
                }
            });
        });

        serve(server);
        try (Message reply = node.connect(address).request(new byte[] {7}, Duration.ofMinutes(150))) {
            assertThat(reply.toByteArray()).containsExactly(7, 2);
        }
    }

    @Test
    void lanes() throws Exception {
        Connection peer = connectToEcho();
        Buffer snapshot = node.buffer(64 << 20);
        byte[] ping = {};

        Lane bulk = peer.lane("bulk", Priority.LOW);
        Lane heartbeats = peer.lane("heartbeat", Priority.HIGH);
        CompletableFuture<Void> sent = bulk.sendAsync(snapshot);
        heartbeats.request(ping, timeout).close();

        sent.get();
        peer.close();
        assertThat(total.sum()).isEqualTo(64 << 20);
    }

    @Test
    void reconnecting() throws Exception {
        serve(Handler.forRequests((from, request) -> {
            total.add(request.length());
            from.reply(request.requestId(), new byte[0]);
        }));
        String primary = "127.0.17.2:1";
        String standby = address;
        byte[] append = new byte[1];
        byte[] lookup = new byte[2];

        try (Client store = node.client(primary, standby)) {
            store.request(append, timeout).close();
            store.idempotent().request(lookup, timeout).close();
        }

        assertThat(total.sum()).isEqualTo(3);
    }

    @Test
    void flow() throws Exception {
        serve((from, message) -> assertThat(from.trySend(message)).isEqualTo(SendResult.ACCEPTED));
        CompletableFuture<Byte> first = new CompletableFuture<>();
        Flow.Subscriber<Message> reader = new Flow.Subscriber<>() {
            @Override
            public void onSubscribe(Flow.Subscription subscription) {
                subscription.request(1);
            }

            @Override
            public void onNext(Message message) {
                try (message) {
                    first.complete(message.getByte(0));
                }
            }

            @Override
            public void onError(Throwable failure) {
                first.completeExceptionally(failure);
            }

            @Override
            public void onComplete() {}
        };
        try (SubmissionPublisher<ByteBuffer> source = new SubmissionPublisher<>()) {
            MessagePublisher arriving = new MessagePublisher();
            Connection peer = node.connect(address, arriving);
            arriving.subscribe(reader);
            LaneSubscriber leaving = new LaneSubscriber(peer);
            source.subscribe(leaving);

            source.submit(ByteBuffer.wrap(new byte[] {7}));
        }

        assertThat(first.get()).isEqualTo((byte) 7);
    }

    @Test
    void regions() throws Exception {
        Connection peer = connectToEcho();
        long offset = 1 << 29;
        try (Buffer buffer = node.buffer(8)) {
            buffer.segment().fill((byte) 1);

            Region table = node.allocateRegion(1L << 30);
            Grant grant = table.announceToAll(42, 0, 1L << 30, Access.READ);

            RemoteRegion remote = peer.lookup(42).get();
            remote.read(offset, buffer).get();

            assertThat(buffer.segment().toArray(ValueLayout.JAVA_BYTE)).containsOnly(0);
            grant.close();
        }
    }

    private void store(InputStream input) throws IOException {
        total.add(input.readAllBytes().length);
    }

    @Test
    void byteStreams(@TempDir Path folder) throws Exception {
        Path file = Files.write(folder.resolve("file"), new byte[100_000]);

        Listener listener = ByteStream.listen(node, address, stream -> store(stream.input()));

        try (ByteStream stream = ByteStream.connect(node, listener.address())) {
            Files.copy(file, stream.output());
        }

        Await.until("the file", () -> total.sum() == 100_000);
    }
}
