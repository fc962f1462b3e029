package io.farwire.examples;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Client;
import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.Priority;
import io.farwire.RemoteRegion;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * A volume of blocks on three servers, which works while any two are up. It has one writer, who writes a block only once the last write of
 * it has ended.
 *
 * <p>A write is a request to each server, and is done when two have stored it. A read fetches the block from the servers' memory, and takes
 * the newest of the first two answers, one of which has every finished write. A server keeps two records of each block and replaces the
 * older, so neither a reader nor a crash ever finds the newer one torn.
 */
public final class ReplicatedStore implements AutoCloseable {
    public static final int BLOCKS = 256;
    public static final int BLOCK_BYTES = 4096;

    /** A record is the block's number, a version, the data, and a checksum of those. */
    private static final int VERSION = Long.BYTES;

    private static final int DATA = VERSION + Long.BYTES;
    private static final int CHECKSUM = DATA + BLOCK_BYTES;
    private static final int RECORD = CHECKSUM + Long.BYTES;

    private static final int QUORUM = 2;
    private static final long VOLUME_ID = 1;
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final Duration HEARTBEAT = Duration.ofMillis(200);
    private static final Duration SILENCE = Duration.ofSeconds(2);

    private final Node node;
    private final List<Client> servers;
    private final Set<Client> up = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    /** Above those of the writer before this one. */
    private final AtomicLong versions = new AtomicLong(System.currentTimeMillis() << 20);

    public ReplicatedStore(Node node, List<String> addresses) {
        this.node = node;
        // A write carries its version, so storing it twice does no harm.
        servers = addresses.stream()
                .map(address -> node.client(address).idempotent())
                .toList();
        var _ = timer.scheduleWithFixedDelay(
                () -> servers.forEach(this::beat), 0, HEARTBEAT.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** On a lane of its own, a heartbeat never waits behind blocks. */
    private void beat(Client server) {
        var _ = server.lane("heartbeat", Priority.HIGH)
                .requestAsync(new byte[0], SILENCE)
                .thenAccept(Message::close)
                .handle((_, failure) -> failure == null ? up.add(server) : up.remove(server));
    }

    /** How many servers answer their heartbeats. */
    public int serversUp() {
        return up.size();
    }

    public CompletableFuture<Void> write(int block, byte[] data) {
        if (data.length != BLOCK_BYTES) {
            throw new IllegalArgumentException("A block has " + BLOCK_BYTES + " bytes, not " + data.length + ".");
        }
        ByteBuffer record = ByteBuffer.allocate(RECORD)
                .putLong(Objects.checkIndex(block, BLOCKS))
                .putLong(versions.incrementAndGet())
                .put(data);
        record.putLong(checksum(record));
        return quorum(server -> server.requestAsync(record.array(), TIMEOUT).thenAccept(Message::close))
                .thenRun(() -> {});
    }

    /** A block that was never written is zeroes. */
    public CompletableFuture<byte[]> read(int block) {
        long offset = 2L * RECORD * Objects.checkIndex(block, BLOCKS);
        return quorum(server -> server.connection(TIMEOUT)
                        .thenCompose(ReplicatedStore::volume)
                        .thenCompose(volume -> fetch(volume, offset)))
                .thenApply(pairs -> {
                    byte[] data = new byte[BLOCK_BYTES];
                    pairs.stream()
                            .flatMap(pair -> Stream.of(pair.slice(0, RECORD), pair.slice(RECORD, RECORD)))
                            .filter(record -> version(record) > 0)
                            .max(Comparator.comparingLong(ReplicatedStore::version))
                            .ifPresent(newest -> newest.get(DATA, data));
                    return data;
                });
    }

    /** It is looked up once for each connection. */
    private static CompletableFuture<RemoteRegion> volume(Connection server) {
        return server.attachment() instanceof RemoteRegion known
                ? CompletableFuture.completedFuture(known)
                : server.lookup(VOLUME_ID).thenApply(found -> {
                    server.attach(found);
                    return found;
                });
    }

    private CompletableFuture<ByteBuffer> fetch(RemoteRegion volume, long offset) {
        Buffer pair = node.buffer(2L * RECORD);
        return volume.read(offset, pair)
                .thenApply(_ -> ByteBuffer.wrap(pair.segment().toArray(ValueLayout.JAVA_BYTE)))
                .whenComplete((_, _) -> pair.close());
    }

    /** Asks the servers that are up, or all if those are too few, and gives the first two answers. */
    private <T> CompletableFuture<List<T>> quorum(Function<Client, CompletableFuture<T>> ask) {
        List<Client> answering = List.copyOf(up);
        List<Client> asked = answering.size() >= QUORUM ? answering : servers;
        CompletableFuture<List<T>> result = new CompletableFuture<>();
        List<T> answers = new ArrayList<>();
        AtomicInteger failures = new AtomicInteger();
        for (Client server : asked) {
            var _ = ask.apply(server).whenComplete((answer, failure) -> {
                synchronized (answers) {
                    if (failure == null && answers.add(answer) && answers.size() == QUORUM) {
                        result.complete(new ArrayList<>(answers));
                    } else if (failure != null && asked.size() - failures.incrementAndGet() < QUORUM) {
                        result.completeExceptionally(failure);
                    }
                }
            });
        }
        return result;
    }

    private static long checksum(ByteBuffer record) {
        CRC32C crc = new CRC32C();
        crc.update(record.slice(0, CHECKSUM));
        return crc.getValue();
    }

    /** Zero for a record that is empty or torn. */
    private static long version(ByteBuffer record) {
        return record.getLong(CHECKSUM) == checksum(record) ? record.getLong(VERSION) : 0;
    }

    @Override
    public void close() {
        timer.close();
        servers.forEach(Client::close);
    }

    /** One server, which runs until it is killed: {@code ADDRESS FILE}. */
    public static void main(String[] arguments) throws Exception {
        try (Arena arena = Arena.ofShared();
                Node node = Node.open();
                ExecutorService disk = Executors.newSingleThreadExecutor();
                FileChannel file = FileChannel.open(Path.of(arguments[1]), CREATE, READ, WRITE)) {
            MemorySegment volume = file.map(FileChannel.MapMode.READ_WRITE, 0, 2L * RECORD * BLOCKS, arena);
            node.borrowRegion(volume.asReadOnly()).announceToAll(VOLUME_ID, 0, volume.byteSize(), Access.READ);
            Listener listener = node.listen(
                    arguments[0],
                    _ -> Handler.forRequests((writer, request) -> {
                        if (request.lane().equals("heartbeat")) {
                            writer.reply(request.requestId(), MemorySegment.NULL);
                        } else {
                            Message held = request.retain();
                            disk.execute(() -> store(volume, writer, held));
                        }
                    }));
            IO.println("listening on " + listener.address());
            IO.println(listener.closed().get().getMessage());
        }
    }

    private static void store(MemorySegment volume, Connection writer, Message request) {
        long id = request.requestId();
        try (request) {
            ByteBuffer record = request.asByteBuffer();
            MemorySegment pair = volume.asSlice(2 * RECORD * record.getLong(0), 2L * RECORD);
            long first = version(pair.asSlice(0, RECORD).asByteBuffer());
            long second = version(pair.asSlice(RECORD).asByteBuffer());
            if (version(record) > Math.max(first, second)) {
                pair.asSlice(first <= second ? 0 : RECORD, RECORD)
                        .copyFrom(request.segment())
                        .force();
            }
            writer.reply(id, MemorySegment.NULL);
        } catch (IndexOutOfBoundsException | UncheckedIOException failure) {
            writer.replyError(id, "The write failed: " + failure.getMessage());
        }
    }
}
