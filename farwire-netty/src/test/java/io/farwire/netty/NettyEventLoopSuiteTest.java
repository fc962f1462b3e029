package io.farwire.netty;

import io.farwire.Transport;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.testsuite.transport.AbstractIoHandlerEventCountTest;
import io.netty.testsuite.transport.AbstractSingleThreadEventLoopTest;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.Nested;

/** Netty's own tests of event loops. */
class NettyEventLoopSuiteTest {
    /** One test binds the wildcard address, which this keeps to loopback. */
    public static final class LoopbackServer extends FarwireServerSocketChannel {
        @Override
        protected void doBind(SocketAddress wildcard) throws IOException {
            super.doBind(NettyFixture.anyPort(Transport.TCP));
        }
    }

    @Nested
    class Loop extends AbstractSingleThreadEventLoopTest {
        @Override
        protected EventLoopGroup newEventLoopGroup() {
            return new MultiThreadIoEventLoopGroup(2, FarwireIoHandler.newFactory());
        }

        @Override
        protected EventLoopGroup newAutoScalingEventLoopGroup() {
            return new MultiThreadIoEventLoopGroup(
                    SCALING_MAX_THREADS, (Executor) null, AUTO_SCALING_CHOOSER_FACTORY, FarwireIoHandler.newFactory());
        }

        @Override
        protected Channel newChannel() {
            return new FarwireSocketChannel();
        }

        @Override
        protected Class<? extends ServerChannel> serverChannelClass() {
            return LoopbackServer.class;
        }

        // Only Netty's deprecated loop classes can list their channels, so these three would skip themselves.

        @Override
        public void testChannelsIteratorEmpty() {}

        @Override
        public void testChannelsIterator() {}

        @Override
        public void testChannelsIteratorRemoveThrows() {}
    }

    @Nested
    class EventCount extends AbstractIoHandlerEventCountTest {
        @Override
        protected IoHandlerFactory newIoHandlerFactory() {
            return FarwireIoHandler.newFactory();
        }
    }
}
