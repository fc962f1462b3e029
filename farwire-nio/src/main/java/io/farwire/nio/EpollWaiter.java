package io.farwire.nio;

import java.io.IOException;

/** Waits in an epoll set of its own, which is the quickest way and takes two descriptors. */
record EpollWaiter(ChannelPoller lookout, PollRegistration post, DescriptorBudget.Lease lease) implements Waiter {
    static final int DESCRIPTORS = 2;

    @Override
    public void await(int events, long nanos) throws IOException {
        post.want(events);
        lookout.await(nanos);
    }

    @Override
    public void wake() {
        lookout.wakeup();
    }

    @Override
    public void close() {
        lookout.drop(post);
        lookout.close();
        lease.close();
    }
}
