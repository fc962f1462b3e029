package io.farwire.netty;

import io.farwire.Transport;
import io.farwire.testkit.Driver;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.socket.SocketEchoTest;
import io.netty.testsuite.transport.socket.SocketFileRegionTest;
import io.netty.testsuite.transport.socket.SocketHalfClosedTest;
import java.net.SocketAddress;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Netty's own echo, half-close and file tests, over RDMA. */
@ExtendWith(Leaks.class)
@RdmaTest
@OnlyOn({Driver.RXE, Driver.HARDWARE})
class NettyRdmaSuiteTest {
    @RegisterExtension
    final NettyFixture fixture = new NettyFixture(Transport.RDMA);

    @Nested
    class Echo extends SocketEchoTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return fixture.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return fixture.allocators();
        }

        @Override
        protected SocketAddress newSocketAddress() {
            return NettyFixture.anyPort(Transport.RDMA);
        }
    }

    @Nested
    class HalfClosed extends SocketHalfClosedTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return fixture.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return fixture.allocators();
        }

        @Override
        protected SocketAddress newSocketAddress() {
            return NettyFixture.anyPort(Transport.RDMA);
        }
    }

    @Nested
    class FileRegion extends SocketFileRegionTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return fixture.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return fixture.allocators();
        }

        @Override
        protected SocketAddress newSocketAddress() {
            return NettyFixture.anyPort(Transport.RDMA);
        }
    }
}
