package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.DeviceEvent;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.DeviceInfo;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.verbs.Errno;
import java.util.ArrayDeque;

/** An open simulated device. */
final class SimDevice extends Resource implements RdmaDevice {

    private final Descriptor descriptor;
    private final ArrayDeque<DeviceEvent> events = new ArrayDeque<>();
    private boolean removed;

    SimDevice(SimHost host) {
        super("card", host, 0);

        descriptor = sim.newDescriptor();
    }

    @Override
    public String name() {
        return host.device;
    }

    @Override
    public DeviceInfo info() {
        return host.model().info();
    }

    @Override
    public ProtectionDomain newDomain() {
        enter(Call.NEW_DOMAIN);
        return new SimProtectionDomain(this);
    }

    @Override
    public CompletionQueue newCompletionQueue(int entries) {
        enter(Call.NEW_COMPLETION_QUEUE);
        require(entries > 0 && entries <= host.model().completionEntries, "cannot make a queue of that size");
        return new SimCompletionQueue(this, entries);
    }

    @Override
    public int eventDescriptor() {
        return descriptor.number;
    }

    @Override
    public DeviceEvent pollEvent() {
        requireOpen();
        sim.called(host);
        DeviceEvent event = events.poll();
        // The kernel hangs up on a removed device's descriptors, so they never go quiet again.
        descriptor.setReadable(removed || !events.isEmpty());
        return event;
    }

    @Override
    public boolean isRemoved() {
        return removed;
    }

    /** The start of every call that enters the kernel. */
    void enter(Call call) {
        requireOpen();
        sim.agenda.race();
        if (removed) {
            throw new DeviceException(Errno.EIO, call + " failed with EIO. The device has been removed.");
        }
        host.enter(call);
    }

    void raise(DeviceEvent.Kind kind, int subject) {
        if (!removed && !isClosed()) {
            events.add(new DeviceEvent(kind, subject));
            descriptor.setReadable(true);
        }
    }

    /** The kernel discards the unread events of a queue pair that is destroyed. */
    void forgetQueuePair(int number) {
        events.removeIf(event -> event.subject() == number);
        descriptor.setReadable(!isClosed() && (removed || !events.isEmpty()));
    }

    void remove() {
        raise(DeviceEvent.Kind.DEVICE_GONE, 0);
        removed = true;
    }

    @Override
    void destroy() {
        descriptor.close();
    }
}
