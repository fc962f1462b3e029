package io.farwire.netty;

import io.farwire.Transport;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.socket.SocketAutoReadTest;
import io.netty.testsuite.transport.socket.SocketDataReadInitialStateTest;
import io.netty.testsuite.transport.socket.SocketExceptionHandlingTest;
import io.netty.testsuite.transport.socket.SocketReadPendingTest;
import io.netty.testsuite.transport.socket.TrafficShapingHandlerTest;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Netty's own tests of when a channel reads, over shared memory and TCP. They mostly sleep. */
@ExtendWith(Leaks.class)
class NettyPacingSuiteTest {
    @RegisterExtension
    final NettyFixture fixture = new NettyFixture(Transport.SHM, Transport.TCP);

    @Nested
    class AutoRead extends SocketAutoReadTest {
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
    class ReadPending extends SocketReadPendingTest {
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
    class DataReadInitialState extends SocketDataReadInitialStateTest {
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
    class ExceptionHandling extends SocketExceptionHandlingTest {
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
    class TrafficShapingHandler extends TrafficShapingHandlerTest {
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
