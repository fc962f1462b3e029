package io.farwire.benchmarks.netty;

import io.farwire.benchmarks.Job;
import io.farwire.netty.FarwireIoHandler;
import io.farwire.netty.FarwireServerSocketChannel;
import io.farwire.netty.FarwireSocketChannel;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import java.util.concurrent.TimeUnit;

/** The three things in which the contenders differ. */
record Stack(EventLoopGroup group, Class<? extends ServerChannel> server, Class<? extends Channel> client)
        implements AutoCloseable {
    static Stack of(Job job) {
        return job.text("stack").equals("epoll")
                ? new Stack(
                        new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory()),
                        EpollServerSocketChannel.class,
                        EpollSocketChannel.class)
                : new Stack(
                        new MultiThreadIoEventLoopGroup(1, FarwireIoHandler.newFactory(job.settings())),
                        FarwireServerSocketChannel.class,
                        FarwireSocketChannel.class);
    }

    @Override
    public void close() {
        group.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly();
    }
}
