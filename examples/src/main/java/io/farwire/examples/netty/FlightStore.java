package io.farwire.examples.netty;

import io.farwire.netty.FarwireIoHandler;
import io.farwire.netty.FarwireServerSocketChannel;
import io.farwire.netty.FarwireSocketChannel;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.flight.AsyncPutListener;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightDescriptor;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.PutResult;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * Puts record batches to an Arrow Flight server, gets them back, and compares them. Arrow itself needs {@code
 * --add-opens=java.base/java.nio=ALL-UNNAMED}.
 */
@SuppressWarnings("try") // Flight's close methods can be interrupted.
public final class FlightStore {
    private static final Schema SCHEMA = new Schema(List.of(Field.notNullable("value", new ArrowType.Int(64, true))));
    private static final int BATCHES = 8;
    private static final int ROWS = 100_000;
    private static final long SEED = 1;

    private FlightStore() {}

    public static void main(String[] arguments) throws Exception {
        Location location = Location.forGrpcInsecure("127.0.0.1", 0);
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, FarwireIoHandler.newFactory());
        try (BufferAllocator allocator = new RootAllocator();
                Store store = new Store(allocator);
                FlightServer server = FlightServer.builder(allocator, location, store)
                        .transportHint("netty.channelType", FarwireServerSocketChannel.class)
                        .transportHint("netty.bossEventLoopGroup", group)
                        .transportHint("netty.workerEventLoopGroup", group)
                        .build()) {
            InetSocketAddress address = new InetSocketAddress(
                    InetAddress.ofLiteral("127.0.0.1"), server.start().getPort());
            ManagedChannel channel = NettyChannelBuilder.forAddress(address)
                    .channelType(FarwireSocketChannel.class)
                    .eventLoopGroup(group)
                    .usePlaintext()
                    .build();
            try (FlightClient client = FlightGrpcUtils.createFlightClient(allocator, channel)) {
                put(client, allocator);
                IO.println(countMatches(client) + " of " + BATCHES * ROWS + " rows came back unchanged");
            }
        } finally {
            group.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
        }
    }

    private static void put(FlightClient client, BufferAllocator allocator) {
        Random values = new Random(SEED);
        try (VectorSchemaRoot root = VectorSchemaRoot.create(SCHEMA, allocator)) {
            var upload = client.startPut(FlightDescriptor.path("values"), root, new AsyncPutListener());
            BigIntVector column = (BigIntVector) root.getVector(0);
            for (int batch = 0; batch < BATCHES; batch++) {
                column.allocateNew(ROWS);
                for (int row = 0; row < ROWS; row++) {
                    column.set(row, values.nextLong());
                }
                root.setRowCount(ROWS);
                upload.putNext();
            }
            upload.completed();
            upload.getResult();
        }
    }

    private static long countMatches(FlightClient client) throws Exception {
        Random values = new Random(SEED);
        long matches = 0;
        try (FlightStream download = client.getStream(new Ticket(new byte[0]))) {
            while (download.next()) {
                BigIntVector column = (BigIntVector) download.getRoot().getVector(0);
                for (int row = 0; row < column.getValueCount(); row++) {
                    matches += column.get(row) == values.nextLong() ? 1 : 0;
                }
            }
        }
        return matches;
    }

    /** Keeps what was put, and serves it for any ticket. */
    private static final class Store extends NoOpFlightProducer implements AutoCloseable {
        private final BufferAllocator allocator;
        private final List<ArrowRecordBatch> batches = new CopyOnWriteArrayList<>();

        Store(BufferAllocator allocator) {
            this.allocator = allocator;
        }

        @Override
        public Runnable acceptPut(CallContext context, FlightStream upload, StreamListener<PutResult> results) {
            return () -> {
                while (upload.next()) {
                    batches.add(new VectorUnloader(upload.getRoot()).getRecordBatch());
                }
                results.onCompleted();
            };
        }

        @Override
        public void getStream(CallContext context, Ticket ticket, ServerStreamListener download) {
            try (VectorSchemaRoot root = VectorSchemaRoot.create(SCHEMA, allocator)) {
                download.start(root);
                for (ArrowRecordBatch batch : batches) {
                    new VectorLoader(root).load(batch);
                    download.putNext();
                }
            }
            download.completed();
        }

        @Override
        public void close() {
            batches.forEach(ArrowRecordBatch::close);
        }
    }
}
