package io.farwire.internal.transport.rdma.link;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.concurrent.RunOnce;
import io.farwire.internal.transport.rdma.device.MemoryWindow;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair and its place on a completion queue. They end with the link's {@link QueuePairResources}.
 *
 * @param fenceWindow for a {@link io.farwire.internal.transport.rdma.rma.BindFence}, if the card needs one
 * @param destroy destroys the queue pair ahead of the rest. It may be called any number of times, though never on a loop
 */
record QueuePairQueues(
        CompletionPoller poller,
        QueuePair queuePair,
        @Nullable MemoryWindow fenceWindow,
        Runnable destroy) {

    /** For a worker. It takes over the resources if it throws. */
    static QueuePairQueues make(QueuePairResources resources, CompletionPoller poller, QueuePairMaker maker)
            throws FarwireException {
        try {
            ProtectionDomain domain = resources.registrations().domain();
            Capabilities can = resources.device().capabilities();
            MemoryWindow fenceWindow = null;
            if (can.windows() && can.info().repeatsBinds()) {
                fenceWindow = resources.scope().own(domain.newWindow(), MemoryWindow::close);
            }
            RefCountedScope own = new RefCountedScope();
            Runnable destroy = new RunOnce(own::release);
            resources.scope().onRelease(destroy);
            return new QueuePairQueues(
                    poller, maker.make(domain, poller.open(), resources.config().shape(), own), fenceWindow, destroy);
        } catch (FarwireException | RuntimeException | Error failure) {
            resources.release();
            throw failure;
        }
    }
}
