package io.farwire.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Transport;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.SocketAddressesTest;
import io.netty.testsuite.transport.socket.SocketChannelNotYetConnectedTest;
import io.netty.testsuite.transport.socket.SocketCloseForciblyTest;
import io.netty.testsuite.transport.socket.SocketConnectTest;
import io.netty.testsuite.transport.socket.SocketConnectionAttemptTest;
import io.netty.testsuite.transport.socket.SocketHalfClosedTest;
import io.netty.testsuite.transport.socket.SocketMultipleConnectTest;
import io.netty.testsuite.transport.socket.SocketRstTest;
import io.netty.testsuite.transport.socket.WriteBeforeRegisteredTest;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Netty's own tests of connecting and closing, over shared memory and TCP. */
@ExtendWith(Leaks.class)
class NettyLifecycleSuiteTest {
    @RegisterExtension
    final NettyFixture fixture = new NettyFixture(Transport.SHM, Transport.TCP);

    @Nested
    class Connect extends SocketConnectTest {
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
    class MultipleConnect extends SocketMultipleConnectTest {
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
    class Addresses extends SocketAddressesTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return fixture.pairs();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return fixture.allocators();
        }

        @Override
        protected void assertAddress(SocketAddress address) {
            assertThat(((InetSocketAddress) address).getPort()).isPositive();
            assertThat(((InetSocketAddress) address).getAddress().isLoopbackAddress())
                    .isTrue();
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
    }

    @Nested
    class Rst extends SocketRstTest {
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
    class CloseForcibly extends SocketCloseForciblyTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return fixture.pairsThatMayFail();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return fixture.allocators();
        }
    }

    @Nested
    class WriteBeforeRegistered extends WriteBeforeRegisteredTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return fixture.clients();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return fixture.allocators();
        }
    }

    @Nested
    class NotYetConnected extends SocketChannelNotYetConnectedTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return fixture.clients();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return fixture.allocators();
        }

        /** Left out, as its server is plain TCP. {@link ChannelTest} has the same with a Farwire server. */
        @Override
        @SuppressWarnings("JUnit4TestNotRun")
        public void readMustBePendingUntilChannelIsActive(TestInfo info) {}
    }

    @Nested
    class ConnectionAttempt extends SocketConnectionAttemptTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return fixture.clients();
        }

        @Override
        protected List<ByteBufAllocator> newAllocators() {
            return fixture.allocators();
        }

        /** Netty expects its port 4 to refuse. This sends those connects to a port that is known to. */
        @Override
        protected void configure(Bootstrap bootstrap, ByteBufAllocator allocator) {
            super.configure(bootstrap, allocator);
            bootstrap.resolver(new Redirect(4, SuiteSetup.refusingAddress()));
        }
    }
}
