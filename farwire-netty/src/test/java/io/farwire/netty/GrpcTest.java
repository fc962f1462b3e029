package io.farwire.netty;

import static io.farwire.netty.ChannelTest.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Transport;
import io.farwire.testkit.Driver;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import io.grpc.CallOptions;
import io.grpc.ChannelCredentials;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

/** grpc-java, unmodified, on each transport. */
@ExtendWith(Leaks.class)
class GrpcTest {
    private static final int LARGEST = 16 << 20;
    private static final List<byte[]> SERIES =
            IntStream.range(0, 18).mapToObj(shift -> bytes(1 << shift)).toList();

    private static final MethodDescriptor<byte[], byte[]> ECHO = method("echo", MethodType.UNARY);
    private static final MethodDescriptor<byte[], byte[]> HANG = method("hang", MethodType.UNARY);
    private static final MethodDescriptor<byte[], byte[]> LIST = method("list", MethodType.SERVER_STREAMING);
    private static final MethodDescriptor<byte[], byte[]> JOIN = method("join", MethodType.CLIENT_STREAMING);
    private static final MethodDescriptor<byte[], byte[]> CHAT = method("chat", MethodType.BIDI_STREAMING);

    private static MethodDescriptor<byte[], byte[]> method(String name, MethodType type) {
        return MethodDescriptor.newBuilder(new Bytes(), new Bytes())
                .setFullMethodName("test/" + name)
                .setType(type)
                .build();
    }

    private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] value) {
            return new ByteArrayInputStream(value);
        }

        @Override
        public byte[] parse(InputStream stream) {
            try {
                return stream.readAllBytes();
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }

    private record Observer(Consumer<byte[]> next, Runnable end) implements StreamObserver<byte[]> {
        @Override
        public void onNext(byte[] value) {
            next.accept(value);
        }

        @Override
        public void onError(Throwable cause) {
            // The client sees it too, and fails the test.
        }

        @Override
        public void onCompleted() {
            end.run();
        }
    }

    @Nested
    class OverSharedMemory extends Contract {
        OverSharedMemory() {
            super(Transport.SHM);
        }
    }

    @Nested
    class OverTcp extends Contract {
        OverTcp() {
            super(Transport.TCP);
        }
    }

    @Nested
    @RdmaTest
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    class OverRdma extends Contract {
        OverRdma() {
            super(Transport.RDMA);
        }
    }

    abstract static class Contract {
        @RegisterExtension
        final NettyFixture fixture;

        private final Transport transport;
        private final CompletableFuture<Void> hanging = new CompletableFuture<>();
        private final CompletableFuture<Void> cancelled = new CompletableFuture<>();
        private Server server;
        private ManagedChannel channel;

        Contract(Transport transport) {
            this.transport = transport;
            this.fixture = new NettyFixture(transport).thatConnects();
        }

        private ServerServiceDefinition service() {
            return ServerServiceDefinition.builder("test")
                    .addMethod(ECHO, ServerCalls.asyncUnaryCall((request, replies) -> {
                        replies.onNext(request);
                        replies.onCompleted();
                    }))
                    .addMethod(HANG, ServerCalls.asyncUnaryCall((_, _) -> {
                        Context.current().addListener(_ -> cancelled.complete(null), Runnable::run);
                        hanging.complete(null);
                    }))
                    .addMethod(LIST, ServerCalls.asyncServerStreamingCall((_, replies) -> {
                        SERIES.forEach(replies::onNext);
                        replies.onCompleted();
                    }))
                    .addMethod(JOIN, ServerCalls.asyncClientStreamingCall(replies -> {
                        var joined = new ByteArrayOutputStream();
                        return new Observer(joined::writeBytes, () -> {
                            replies.onNext(joined.toByteArray());
                            replies.onCompleted();
                        });
                    }))
                    .addMethod(
                            CHAT,
                            ServerCalls.asyncBidiStreamingCall(
                                    replies -> new Observer(replies::onNext, replies::onCompleted)))
                    .build();
        }

        private ManagedChannel open() throws IOException {
            return open(InsecureServerCredentials.create(), InsecureChannelCredentials.create());
        }

        /** Both get a socket address, so that gRPC binds no wildcard, asks no name server and looks for no proxy. */
        private ManagedChannel open(ServerCredentials own, ChannelCredentials trusted) throws IOException {
            server = NettyServerBuilder.forAddress(NettyFixture.anyPort(transport), own)
                    .channelType(FarwireServerSocketChannel.class)
                    .bossEventLoopGroup(fixture.group())
                    .workerEventLoopGroup(fixture.group())
                    .maxInboundMessageSize(LARGEST)
                    .addService(service())
                    .build()
                    .start();
            channel = NettyChannelBuilder.forAddress(server.getListenSockets().getFirst(), trusted)
                    .channelFactory(fixture.channels(transport), InetSocketAddress.class)
                    .eventLoopGroup(fixture.group())
                    .overrideAuthority("localhost")
                    .maxInboundMessageSize(LARGEST)
                    .build();
            return channel;
        }

        @AfterEach
        void close() throws InterruptedException {
            assertThat(channel.shutdown().awaitTermination(1, TimeUnit.MINUTES)).isTrue();
            assertThat(server.shutdown().awaitTermination(1, TimeUnit.MINUTES)).isTrue();
        }

        private void assertEchoes(int length) {
            byte[] sent = bytes(length);
            byte[] echo = ClientCalls.blockingUnaryCall(channel, ECHO, CallOptions.DEFAULT, sent);
            assertThat(Arrays.mismatch(echo, sent)).isEqualTo(-1);
        }

        private static void assertFails(CompletableFuture<?> call, Status.Code code) {
            assertThatThrownBy(call::get)
                    .satisfies(thrown ->
                            assertThat(Status.fromThrowable(thrown).getCode()).isEqualTo(code));
        }

        @Test
        void unaryCallsOfUpTo16MiBAreAnswered() throws IOException {
            var _ = open();
            List.of(0, 1, 100_000, LARGEST).forEach(this::assertEchoes);
        }

        @Test
        void theServerStreams() throws IOException {
            List<byte[]> replies = new ArrayList<>();
            ClientCalls.blockingServerStreamingCall(open(), LIST, CallOptions.DEFAULT, bytes(0))
                    .forEachRemaining(replies::add);
            assertThat(replies).containsExactlyElementsOf(SERIES);
        }

        @Test
        void theClientStreams() throws Exception {
            BlockingClientCall<byte[], byte[]> call =
                    ClientCalls.blockingClientStreamingCall(open(), JOIN, CallOptions.DEFAULT);
            var joined = new ByteArrayOutputStream();
            for (byte[] part : SERIES) {
                assertThat(call.write(part)).isTrue();
                joined.writeBytes(part);
            }
            call.halfClose();
            assertThat(call.read()).isEqualTo(joined.toByteArray());
            assertThat(call.read()).isNull();
        }

        @Test
        void bothStreamAtOnce() throws Exception {
            BlockingClientCall<byte[], byte[]> call =
                    ClientCalls.blockingBidiStreamingCall(open(), CHAT, CallOptions.DEFAULT);
            for (byte[] part : SERIES) {
                assertThat(call.write(part)).isTrue();
                assertThat(call.read()).isEqualTo(part);
            }
            call.halfClose();
            assertThat(call.read()).isNull();
        }

        @Test
        void aDeadlineEndsTheCallAndNotTheConnection() throws IOException {
            var _ = open();
            assertEchoes(1);
            CallOptions hurried = CallOptions.DEFAULT.withDeadlineAfter(200, TimeUnit.MILLISECONDS);
            assertFails(hang(channel.newCall(HANG, hurried)), Status.Code.DEADLINE_EXCEEDED);
            assertEchoes(1);
        }

        @Test
        void aCancellationReachesTheServer() throws Exception {
            ClientCall<byte[], byte[]> call = open().newCall(HANG, CallOptions.DEFAULT);
            CompletableFuture<?> reply = hang(call);
            hanging.get();
            call.cancel("No longer wanted.", null);
            cancelled.get();
            assertFails(reply, Status.Code.CANCELLED);
            assertEchoes(1);
        }

        private static CompletableFuture<?> hang(ClientCall<byte[], byte[]> call) {
            var reply = ClientCalls.futureUnaryCall(call, bytes(1));
            var result = new CompletableFuture<Void>();
            reply.addListener(() -> result.completeExceptionally(reply.exceptionNow()), Runnable::run);
            return result;
        }

        @Test
        void callsWorkOverTls() throws Exception {
            X509Bundle identity = new CertificateBuilder()
                    .subject("cn=localhost")
                    .addSanDnsName("localhost")
                    .setIsCertificateAuthority(true)
                    .buildSelfSigned();
            var _ = open(
                    TlsServerCredentials.newBuilder()
                            .keyManager(identity.toKeyManagerFactory().getKeyManagers())
                            .build(),
                    TlsChannelCredentials.newBuilder()
                            .trustManager(identity.toTrustManager())
                            .build());
            assertEchoes(300_000);

            ClientCall<byte[], byte[]> call = channel.newCall(ECHO, CallOptions.DEFAULT);
            assertThat(ClientCalls.blockingUnaryCall(call, bytes(1))).isEqualTo(bytes(1));
            assertThat(call.getAttributes().get(Grpc.TRANSPORT_ATTR_SSL_SESSION))
                    .isNotNull();
        }
    }
}
