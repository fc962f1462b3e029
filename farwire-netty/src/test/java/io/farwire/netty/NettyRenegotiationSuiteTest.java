package io.farwire.netty;

import io.farwire.Transport;
import io.farwire.testkit.Child;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import io.netty.testsuite.transport.socket.SocketSslClientRenegotiateTest;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Netty's test that a server can refuse a renegotiation. Its own parameters need an OpenSSL that renegotiates, which
 * Netty's portable build is not. The JDK's engine can refuse too, but only for a whole JVM.
 */
class NettyRenegotiationSuiteTest {
    @Test
    void aServerRefusesAClientsRenegotiation() {
        List<String> flags = List.of("-Djdk.tls.rejectClientInitiatedRenegotiation=true");
        try (Child child = Child.start(Child.javaCommand(flags, NettyRenegotiationSuiteTest.class))) {
            child.awaitSuccess();
        }
    }

    static void main() throws Throwable {
        new SuiteSetup().configure();
        X509Bundle identity = new CertificateBuilder()
                .subject("cn=localhost")
                .setIsCertificateAuthority(true)
                .buildSelfSigned();
        SslContext server = SslContextBuilder.forServer(identity.toKeyManagerFactory())
                .sslProvider(SslProvider.JDK)
                .build();
        SslContext client = SslContextBuilder.forClient()
                .sslProvider(SslProvider.JDK)
                .trustManager(identity.toTrustManager())
                .endpointIdentificationAlgorithm(null)
                .build();
        NettyFixture fixture = new NettyFixture(Transport.SHM, Transport.TCP);
        try {
            for (var pair : fixture.pairs()) {
                for (boolean delegates : List.of(false, true)) {
                    new SocketSslClientRenegotiateTest()
                            .testSslRenegotiationRejected(
                                    pair.newServerInstance().handler(new WithoutAlerts()),
                                    pair.newClientInstance(),
                                    server,
                                    client,
                                    delegates);
                }
            }
        } finally {
            fixture.shutDown();
        }
        fixture.checkTransports();
    }

    /** The test expects OpenSSL's way of refusing, which is to hang up without the alert that the JDK sends first. */
    private static final class WithoutAlerts extends ChannelDuplexHandler {
        private static final byte ALERT_RECORD = 21;

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            if (message instanceof Channel child) {
                child.pipeline().addFirst(new WithoutAlerts());
            }
            context.fireChannelRead(message);
        }

        @Override
        public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
            ByteBuf record = (ByteBuf) message;
            if (record.isReadable() && record.getByte(record.readerIndex()) == ALERT_RECORD) {
                record.skipBytes(record.readableBytes());
            }
            var _ = context.write(record, promise);
        }
    }
}
