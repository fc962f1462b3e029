package io.farwire.internal.transport.rdma;

import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.CmChannel;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmId;
import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.wire.Wire;
import io.farwire.sim.SimHost;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;

/** A client written straight on the simulated card, which sends whatever words it is told to. */
final class RawPeer implements AutoCloseable {
    private static final int BYTES = 64 * 1024;
    private static final int DEPTH = 32;
    private static final int BUFFER_BYTES = 1024;

    /** ESTABLISHED or REJECTED. */
    final CmEvent answer;

    private final SimulatedFabric testFabric;
    private final SimHost host;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment memory = arena.allocate(BYTES, 4096);
    private final CmChannel channel;
    private final CmId id;
    private final ProtectionDomain domain;
    private final MemoryRegion registration;
    private final CompletionQueue completions;
    private final QueuePair queuePair;
    private long used = DEPTH * BUFFER_BYTES;
    private CmEvent latest;

    RawPeer(SimulatedFabric testFabric, SimHost host, InetSocketAddress target, byte[] privateData) {
        this.testFabric = testFabric;
        this.host = host;
        channel = host.openChannel();
        id = channel.newId();
        id.resolveAddress(null, target, 1000);
        nextEvent();
        id.resolveRoute(1000);
        nextEvent();
        domain = id.card().newDomain();
        registration = domain.register(memory, AccessFlags.LOCAL_WRITE);
        completions = id.card().newCompletionQueue(2 * DEPTH);
        queuePair = id.newQueuePair(domain, completions, new QueuePair.Shape(DEPTH, DEPTH, 1, 0));
        for (long i = 0; i < DEPTH; i++) {
            queuePair.receive(i, memory.address() + i * BUFFER_BYTES, BUFFER_BYTES, registration.localKey());
        }
        queuePair.postReceives();
        id.connect(privateData, 1, 1, 6);
        answer = nextEvent();
    }

    private CmEvent nextEvent() {
        latest = null;
        testFabric.runUntil("an event", () -> latest != null || (latest = channel.poll()) != null);
        return latest;
    }

    /** Sends the first {@code bytes} of the words. */
    void send(int bytes, long... words) {
        for (int i = 0; i < words.length; i++) {
            memory.set(Wire.LONG, used + (long) i * Long.BYTES, words[i]);
        }
        queuePair.send(0, 0);
        if (bytes > 0) {
            queuePair.gather(memory.address() + used, bytes, registration.localKey());
        }
        queuePair.post();
        used += (long) words.length * Long.BYTES;
    }

    @Override
    public void close() {
        queuePair.close();
        id.close();
        completions.close();
        registration.close();
        domain.close();
        channel.close();
        host.close();
        arena.close();
    }
}
