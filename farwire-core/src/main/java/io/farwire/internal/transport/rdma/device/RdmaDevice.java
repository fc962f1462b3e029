package io.farwire.internal.transport.rdma.device;

import org.jspecify.annotations.Nullable;

/**
 * An open device, which its fabric owns. Any thread may use it. What is made from one card works only with that same
 * object, so keep state by the card's identity and not by its name.
 */
public interface RdmaDevice {
    String name();

    DeviceInfo info();

    ProtectionDomain newDomain();

    /** A queue of at least this many entries, with a descriptor of its own. */
    CompletionQueue newCompletionQueue(int entries);

    /** Readable while {@link #pollEvent()} has something. It stays open until the fabric closes. */
    int eventDescriptor();

    /** The next asynchronous event, already acknowledged, or null. Each event goes to one caller only. */
    @Nullable
    DeviceEvent pollEvent();

    /**
     * Whether the device is known to have gone. No completion can then be relied on, not even a flush: stop watching
     * its descriptors, close what was made from it, and ask the fabric for a new card. A software device cannot finish
     * going, or return, until its domains and queues are closed.
     */
    boolean isRemoved();
}
