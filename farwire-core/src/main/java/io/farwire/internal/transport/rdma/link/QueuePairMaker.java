package io.farwire.internal.transport.rdma.link;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.QueuePair;

/** Makes a link's queue pair, on a worker, and adds its closing to the scope. */
public interface QueuePairMaker {
    QueuePair make(ProtectionDomain domain, CompletionQueue completions, QueuePair.Shape shape, RefCountedScope scope);
}
