package io.farwire.netty;

import io.farwire.Transport;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.socket.CompositeBufferGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketBufReleaseTest;
import io.netty.testsuite.transport.socket.SocketCancelWriteTest;
import io.netty.testsuite.transport.socket.SocketConditionalWritabilityTest;
import io.netty.testsuite.transport.socket.SocketEchoTest;
import io.netty.testsuite.transport.socket.SocketFileRegionTest;
import io.netty.testsuite.transport.socket.SocketFixedLengthEchoTest;
import io.netty.testsuite.transport.socket.SocketGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketObjectEchoTest;
import io.netty.testsuite.transport.socket.SocketSpdyEchoTest;
import io.netty.testsuite.transport.socket.SocketStringEchoTest;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Netty's own tests of moving data, over shared memory and TCP. */
@ExtendWith(Leaks.class)
class NettyDataSuiteTest {
    @RegisterExtension
    final NettyFixture fixture = new NettyFixture(Transport.SHM, Transport.TCP);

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
    }

    @Nested
    class StringEcho extends SocketStringEchoTest {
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
    class FixedLengthEcho extends SocketFixedLengthEchoTest {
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
    class ObjectEcho extends SocketObjectEchoTest {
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
    class SpdyEcho extends SocketSpdyEchoTest {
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
    class GatheringWrite extends SocketGatheringWriteTest {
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
    class CompositeBufferGatheringWrite extends CompositeBufferGatheringWriteTest {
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
    class FileRegion extends SocketFileRegionTest {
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
    class ConditionalWritability extends SocketConditionalWritabilityTest {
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
    class CancelWrite extends SocketCancelWriteTest {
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
    class BufRelease extends SocketBufReleaseTest {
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
