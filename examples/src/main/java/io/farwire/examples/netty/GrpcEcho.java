package io.farwire.examples.netty;

import com.google.protobuf.StringValue;
import io.farwire.netty.FarwireIoHandler;
import io.farwire.netty.FarwireServerSocketChannel;
import io.farwire.netty.FarwireSocketChannel;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.TimeUnit;

/** Makes one gRPC call, and prints the reply. The service is spelled out here only to spare the code generator. */
public final class GrpcEcho {
    private static final MethodDescriptor.Marshaller<StringValue> TEXT =
            ProtoUtils.marshaller(StringValue.getDefaultInstance());
    private static final MethodDescriptor<StringValue, StringValue> SAY = MethodDescriptor.newBuilder(TEXT, TEXT)
            .setFullMethodName("Echo/Say")
            .setType(MethodDescriptor.MethodType.UNARY)
            .build();

    private GrpcEcho() {}

    public static void main(String[] arguments) throws Exception {
        ServerServiceDefinition service = ServerServiceDefinition.builder("Echo")
                .addMethod(SAY, ServerCalls.asyncUnaryCall((request, replies) -> {
                    replies.onNext(request);
                    replies.onCompleted();
                }))
                .build();
        SocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

        EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, FarwireIoHandler.newFactory());
        Server server = NettyServerBuilder.forAddress(address)
                .channelType(FarwireServerSocketChannel.class)
                .bossEventLoopGroup(group)
                .workerEventLoopGroup(group)
                .addService(service)
                .build();
        try {
            address = server.start().getListenSockets().getFirst();
            ManagedChannel channel = NettyChannelBuilder.forAddress(address)
                    .channelType(FarwireSocketChannel.class)
                    .eventLoopGroup(group)
                    .usePlaintext()
                    .build();
            StringValue reply =
                    ClientCalls.blockingUnaryCall(channel, SAY, CallOptions.DEFAULT, StringValue.of("hello"));
            IO.println(reply.getValue());
            channel.shutdown();
        } finally {
            server.shutdown().awaitTermination(10, TimeUnit.SECONDS);
            group.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
        }
    }
}
