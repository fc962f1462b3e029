package io.farwire.examples;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.Settings;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Serves reads and writes of 4 KiB to 1 MiB on one file, by requests.
 *
 * <p>A request is the data to write, if any, then two words: the position and the length. With the words last, the data
 * starts the message, and so lies on a 4 KiB boundary, as direct I/O needs. Over RDMA it arrives in a slot, and stays
 * there, uncopied, until the disk has it.
 */
public final class BlockServer {
    public static final int MIN_BLOCK = 4 << 10;
    public static final int MAX_BLOCK = 1 << 20;

    private static final int TRAILER = 2 * Long.BYTES;
    private static final ValueLayout.OfLong WORD = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    private final FileChannel disk;
    private final long capacity;

    private BlockServer(FileChannel disk, long capacity) {
        this.disk = disk;
        this.capacity = capacity;
    }

    /** For both ends: slots large enough for the largest block. A slot takes at most a quarter of the arena. */
    public static Settings settings() {
        return Settings.builder()
                .set("large-message", "2 MiB")
                .set("rdma.slot-arena", "8 MiB")
                .build();
    }

    public static Listener listen(Node node, String address, FileChannel disk) throws IOException {
        BlockServer server = new BlockServer(disk, disk.size());
        return node.listen(address, _ -> Handler.forRequests(server::serve));
    }

    private void serve(Connection client, Message request) {
        long data = request.length() - TRAILER;
        long position = data < 0 ? -1 : request.getLong(data);
        long length = data < 0 ? -1 : request.getLong(data + Long.BYTES);
        if (length < MIN_BLOCK || length > MAX_BLOCK || position < 0 || position > capacity - length) {
            client.replyError(request.requestId(), "A block is 4 KiB to 1 MiB, within " + capacity + " bytes.");
        } else if (data == 0) {
            var _ = client.replyFile(request.requestId(), disk, position, length);
        } else if (data == length) {
            Message held = request.retain();
            // The peer's max-requests bounds these threads.
            Thread.startVirtualThread(() -> store(client, held, position, length));
        } else {
            client.replyError(request.requestId(), "The data is not of the stated length.");
        }
    }

    private void store(Connection client, Message request, long position, long length) {
        long id = request.requestId();
        try (request) {
            ByteBuffer data = request.segment().asSlice(0, length).asByteBuffer();
            while (data.hasRemaining()) {
                disk.write(data, position + data.position());
            }
            client.reply(id, MemorySegment.NULL);
        } catch (IOException failure) {
            client.replyError(id, "The write failed: " + failure.getMessage());
        }
    }

    /** A client's write. The reply is empty. */
    public static CompletableFuture<Void> write(Node node, Connection server, long position, MemorySegment data) {
        Buffer request = request(node, data.byteSize(), position, data.byteSize());
        request.segment().copyFrom(data);
        return server.requestAsync(request, TIMEOUT).thenAccept(Message::close);
    }

    /** A client's read. The caller closes the block. */
    public static CompletableFuture<Message> read(Node node, Connection server, long position, long length) {
        return server.requestAsync(request(node, 0, position, length), TIMEOUT);
    }

    private static Buffer request(Node node, long dataBytes, long position, long length) {
        Buffer request = node.buffer(dataBytes + TRAILER);
        request.segment().set(WORD, dataBytes, position);
        request.segment().set(WORD, dataBytes + Long.BYTES, length);
        return request;
    }

    /** Serves an existing file until stopped: {@code ADDRESS FILE}. */
    public static void main(String[] arguments) throws Exception {
        try (Node node = Node.open(settings());
                FileChannel disk =
                        FileChannel.open(Path.of(arguments[1]), StandardOpenOption.READ, StandardOpenOption.WRITE);
                Listener listener = listen(node, arguments[0], disk)) {
            IO.println("listening on " + listener.address());
            IO.println(listener.closed().get().getMessage());
        }
    }
}
