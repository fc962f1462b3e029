package io.farwire.internal.transport.rdma.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.transport.rdma.probe.Capabilities;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;

/** One end of a connection, with a page of memory for local use and whatever else a test exposes. */
final class TestEndpoint implements AutoCloseable {
    static final int DEPTH = 8;
    static final int MEMORY_BYTES = 16_384;

    record Done(long id, int status, int bytes, int queuePair) {}

    record Exposed(MemorySegment memory, MemoryRegion registration) {
        long address() {
            return memory.address();
        }

        int key() {
            return registration.remoteKey();
        }
    }

    final RdmaDevice card;
    final DeviceInfo info;
    final ProtectionDomain domain;
    final CompletionQueue queue;
    final MemorySegment memory;
    final int key;
    final QueuePair pair;
    /** Null if the queue pair is brought up by hand. */
    final CmId id;

    private final Testbed bed;
    private final boolean ownsQueue;
    private final List<MemoryRegion> registrations = new ArrayList<>();
    private final List<MemoryWindow> windows = new ArrayList<>();
    private final Queue<Done> done = new ArrayDeque<>();

    TestEndpoint(Testbed bed, RdmaDevice card, int port, CmId id) {
        this(bed, card, port, id, card.newCompletionQueue(2 * DEPTH), true);
    }

    /** An end that shares another's completion queue. */
    TestEndpoint(TestEndpoint other, CmId id) {
        this(other.bed, id.card(), id.port(), id, other.queue, false);
    }

    private TestEndpoint(Testbed bed, RdmaDevice card, int port, CmId id, CompletionQueue queue, boolean ownsQueue) {
        this.bed = bed;
        this.card = card;
        this.id = id;
        info = card.info();
        domain = card.newDomain();
        this.queue = queue;
        this.ownsQueue = ownsQueue;
        Exposed local =
                expose(AccessFlags.LOCAL_WRITE | (info.readSinkNeedsRemoteWrite() ? AccessFlags.REMOTE_WRITE : 0));
        memory = local.memory;
        key = local.registration.localKey();
        Capabilities capabilities = bed.probe(card);
        var shape =
                new QueuePair.Shape(DEPTH, DEPTH, Math.min(3, capabilities.maxGather()), capabilities.maxInlineBytes());
        pair = id == null ? domain.newQueuePair(port, queue, shape) : id.newQueuePair(domain, queue, shape);
        bed.own(this);
    }

    Exposed expose(int rights) {
        MemorySegment range = bed.allocate(MEMORY_BYTES);
        registrations.add(domain.register(range, rights));
        return new Exposed(range, registrations.getLast());
    }

    MemoryWindow newWindow() {
        windows.add(domain.newWindow());
        return windows.getLast();
    }

    static byte[] fill(MemorySegment range, long seed) {
        byte[] bytes = new byte[(int) range.byteSize()];
        new SplittableRandom(seed).nextBytes(bytes);
        range.copyFrom(MemorySegment.ofArray(bytes));
        return bytes;
    }

    static byte[] bytesOf(MemorySegment range) {
        return range.toArray(ValueLayout.JAVA_BYTE);
    }

    void gather(int offset, int length) {
        if (length > 0) {
            pair.gather(memory.address() + offset, length, key);
        }
    }

    /** Completes the request staged last with this end's memory, and posts it. */
    void post(int offset, int length) {
        gather(offset, length);
        pair.post();
    }

    void send(long requestId, int offset, int length) {
        pair.send(requestId, QueuePair.SIGNALLED);
        post(offset, length);
    }

    void receive(long requestId, int offset, int length) {
        pair.receive(requestId, memory.address() + offset, length, key);
        pair.postReceives();
    }

    boolean hasCompletion() {
        int count = done.isEmpty() ? queue.poll() : 0;
        for (int i = 0; i < count; i++) {
            done.add(new Done(queue.id(i), queue.status(i), queue.byteCount(i), queue.queuePair(i)));
        }
        return !done.isEmpty();
    }

    Done next() {
        bed.await("a completion", this::hasCompletion);
        return done.remove();
    }

    Done expect(long requestId, int status) {
        Done next = next();
        assertThat(next.status).as("the status of %s", next).isEqualTo(status);
        assertThat(next.id).isEqualTo(requestId);
        assertThat(next.queuePair).isEqualTo(pair.number());
        return next;
    }

    @Override
    public void close() {
        pair.close();
        if (id != null) {
            id.close();
        }
        if (ownsQueue) {
            queue.close();
        }
        windows.forEach(MemoryWindow::close);
        registrations.forEach(MemoryRegion::close);
        domain.close();
    }
}
