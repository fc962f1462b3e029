package io.farwire.benchmarks.netty;

import io.farwire.benchmarks.Callers;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Job;
import io.farwire.benchmarks.Program;
import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServerTransportFilter;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** One unary call after another. Both ends use the direct executor, which is gRPC at its quickest. With {@code bulk=true}, a second stream carries large messages meanwhile. With {@code threads}, so many make blocking calls. */
public final class GrpcProgram implements Program {
    private static final MethodDescriptor<byte[], byte[]> ECHO = MethodDescriptor.newBuilder(new Bytes(), new Bytes())
            .setFullMethodName("bench/echo")
            .setType(MethodDescriptor.MethodType.UNARY)
            .build();

    private static final MethodDescriptor<byte[], byte[]> BULK = MethodDescriptor.newBuilder(new Unread(), new Bytes())
            .setFullMethodName("bench/bulk")
            .setType(MethodDescriptor.MethodType.CLIENT_STREAMING)
            .build();

    public GrpcProgram() {}

    @Override
    public void serve(Job job, Consumer<String> onListening) throws Exception {
        CompletableFuture<Void> gone = new CompletableFuture<>();
        try (Stack stack = Stack.of(job)) {
            Server server = NettyServerBuilder.forAddress(Run.ANY_PORT)
                    .channelType(stack.server())
                    .bossEventLoopGroup(stack.group())
                    .workerEventLoopGroup(stack.group())
                    .directExecutor()
                    .maxInboundMessageSize(LanesSuite.BULK_BYTES)
                    .addService(ServerServiceDefinition.builder("bench")
                            .addMethod(BULK, ServerCalls.asyncClientStreamingCall(_ -> new Ignoring()))
                            .addMethod(ECHO, ServerCalls.asyncUnaryCall((request, replies) -> {
                                replies.onNext(request);
                                replies.onCompleted();
                            }))
                            .build())
                    .addTransportFilter(new ServerTransportFilter() {
                        @Override
                        public void transportTerminated(Attributes attributes) {
                            gone.complete(null);
                        }
                    })
                    .build()
                    .start();
            onListening.accept(Run.announce(server.getListenSockets().getFirst()));
            gone.get();
            server.shutdown().awaitTermination();
        }
    }

    @Override
    public Map<Figure, Double> measure(Job job, String address) throws Exception {
        Run run = new Run(job, address);
        try (Stack stack = Stack.of(job)) {
            ManagedChannel channel = NettyChannelBuilder.forAddress(run.server)
                    .channelType(stack.client())
                    .eventLoopGroup(stack.group())
                    .directExecutor()
                    .disableRetry()
                    .usePlaintext()
                    .build();
            ClientCall<byte[], byte[]> bulk = channel.newCall(BULK, CallOptions.DEFAULT);
            try {
                if (job.text("bulk", "").equals("true")) {
                    stream(bulk, run);
                }
                byte[] payload = new byte[job.size()];
                if (job.words().containsKey("threads")) {
                    return Callers.measure(
                            job, _ -> () -> ClientCalls.blockingUnaryCall(channel, ECHO, CallOptions.DEFAULT, payload));
                }
                new Caller(run, channel, payload).onCompleted();
                return run.figures.get();
            } finally {
                channel.shutdownNow().awaitTermination(10, TimeUnit.SECONDS);
            }
        }
    }

    /** On a thread of its own, so that framing a message does not hold the event loop up. */
    private static void stream(ClientCall<byte[], byte[]> call, Run run) {
        Semaphore ready = new Semaphore(0);
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onReady() {
                        ready.release();
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        ready.release();
                        run.figures.completeExceptionally(status.asException());
                    }
                },
                new Metadata());
        byte[] message = new byte[LanesSuite.BULK_BYTES];
        Thread.ofPlatform().daemon().start(() -> {
            while (!run.figures.isDone()) {
                if (call.isReady()) {
                    call.sendMessage(message);
                } else {
                    ready.acquireUninterruptibly();
                }
            }
        });
    }

    private static final class Ignoring implements StreamObserver<byte[]> {
        @Override
        public void onNext(byte[] message) {}

        @Override
        public void onError(Throwable cause) {}

        @Override
        public void onCompleted() {}
    }

    /** The server makes no copy of what it receives, as Farwire's makes none. */
    private static final class Unread implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] value) {
            return new ByteArrayInputStream(value);
        }

        @Override
        public byte[] parse(InputStream stream) {
            return new byte[0];
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Caller(Run run, ManagedChannel channel, byte[] payload) implements StreamObserver<byte[]> {
        @Override
        public void onNext(byte[] reply) {
            if (reply.length != payload.length) {
                onError(new IllegalStateException("The reply has " + reply.length + " bytes."));
            }
        }

        @Override
        public void onError(Throwable cause) {
            run.figures.completeExceptionally(cause);
        }

        @Override
        public void onCompleted() {
            if (run.next()) {
                ClientCalls.asyncUnaryCall(channel.newCall(ECHO, CallOptions.DEFAULT), payload, this);
            }
        }
    }

    private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] value) {
            return new ByteArrayInputStream(value);
        }

        @Override
        public byte[] parse(InputStream stream) {
            try {
                return stream.readNBytes(stream.available());
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }
}
