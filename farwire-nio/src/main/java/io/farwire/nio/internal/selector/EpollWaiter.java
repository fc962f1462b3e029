package io.farwire.nio.internal.selector;

import io.farwire.nio.internal.runtime.DescriptorBudget;
import java.io.IOException;

/** Waits in an epoll set of its own, which is the quickest way and takes two descriptors. */
public record EpollWaiter(ChannelPoller poller, PollRegistration registration, DescriptorBudget.Lease lease)
        implements Waiter {
    public static final int DESCRIPTORS = 2;

    @Override
    public void await(int events, long nanos) throws IOException {
        registration.want(events);
        poller.await(nanos);
    }

    @Override
    public void wake() {
        poller.wakeup();
    }

    @Override
    public void close() {
        registration.cancel();
        poller.close();
        lease.close();
    }
}
