package io.farwire.netty;

import io.farwire.Transport;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.socket.SocketSslEchoTest;
import io.netty.testsuite.transport.socket.SocketSslGreetingTest;
import io.netty.testsuite.transport.socket.SocketSslSessionReuseTest;
import io.netty.testsuite.transport.socket.SocketStartTlsTest;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Netty's own tests of TLS, over shared memory and TCP. */
@ExtendWith(Leaks.class)
class NettyTlsSuiteTest {
    @RegisterExtension
    final NettyFixture fixture = new NettyFixture(Transport.SHM, Transport.TCP);

    @Nested
    class SslEcho extends SocketSslEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return fixture.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return fixture.allocators();
        }
    }

    @Nested
    class SslGreeting extends SocketSslGreetingTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return fixture.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return fixture.allocators();
        }
    }

    @Nested
    class SslSessionReuse extends SocketSslSessionReuseTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return fixture.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return fixture.allocators();
        }
    }

    @Nested
    class StartTls extends SocketStartTlsTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return fixture.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return fixture.allocators();
        }
    }
}
