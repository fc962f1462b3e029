package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.CompletionStatus;
import io.farwire.internal.transport.rdma.device.DeviceEvent;
import java.time.Duration;
import java.util.ArrayDeque;

/** A completion queue whose notification is one-shot and races with incoming connections. */
final class SimCompletionQueue extends Resource implements CompletionQueue {
    private static final int ENTRY_BYTES = 64;

    /** Longer than any chance delay, and short enough not to look like a pause of the process. */
    private static final long LONGEST_WAIT_NANOS = 5_000_000;
    /** What a field holds when the specification leaves it undefined. */
    private static final int GARBAGE = 0xdeadbeef;

    final SimDevice card;
    /** The slots of the queue pairs on it. */
    int slots;

    private final Descriptor descriptor;
    private final ArrayDeque<Request> entries = new ArrayDeque<>();
    private final Request[] polled = new Request[BATCH];
    private int polledCount;
    private final int capacity;
    private boolean armed;
    private boolean ruined;

    SimCompletionQueue(SimDevice card, int capacity) {
        super("completion queue", card.host, card.host.wholePages(0, (long) capacity * ENTRY_BYTES), card);
        this.card = card;
        this.capacity = capacity;
        descriptor = sim.newDescriptor();
    }

    void add(Request request) {
        if (!ruined && !expect(entries.size() < capacity, "overran")) {
            ruined = true;
            card.raise(DeviceEvent.Kind.COMPLETION_QUEUE_FAILED, 0);
        }
        if (ruined) {
            return;
        }
        entries.add(request);
        if (armed) {
            armed = false;
            sim.agenda.hardware(sim.dice.delay(), () -> descriptor.setReadable(!isClosed()));
        }
    }

    void discard(SimQueuePair queuePair) {
        entries.removeIf(request -> request.queuePair.equals(queuePair));
    }

    @Override
    public int poll() {
        requireOpen();
        sim.called(host);
        sim.agenda.race();
        polledCount = 0;
        while (polledCount < BATCH && !entries.isEmpty()) {
            Request request = entries.remove();
            request.queuePair.freeSlotsThrough(request);
            polled[polledCount++] = request;
        }
        sim.charge(polledCount * LinkTiming.COMPLETION_NANOS);
        return polledCount;
    }

    private Request polled(int index) {
        require(index < polledCount, "was read past its last poll");
        return polled[index];
    }

    @Override
    public long id(int index) {
        return polled(index).id;
    }

    @Override
    public int status(int index) {
        return polled(index).status;
    }

    @Override
    public int byteCount(int index) {
        Request request = polled(index);
        return request.kind == Request.Kind.RECEIVE && request.status == CompletionStatus.SUCCESS
                ? request.received
                : GARBAGE;
    }

    @Override
    public int queuePair(int index) {
        return polled(index).queuePair.number();
    }

    @Override
    public void arm() {
        requireOpen();
        sim.called(host);
        sim.agenda.race();
        armed = true;
        sim.agenda.race();
    }

    @Override
    public int descriptor() {
        return descriptor.number;
    }

    @Override
    public void acknowledge() {
        requireOpen();
        sim.called(host);
        descriptor.setReadable(false);
    }

    int capacity() {
        return capacity;
    }

    @Override
    public int await(Duration timeout) {
        sim.slowCall("a wait for a completion");
        sim.agenda.runHardwareUntil(() -> !entries.isEmpty(), Math.min(timeout.toNanos(), LONGEST_WAIT_NANOS));
        return poll();
    }

    @Override
    void destroy() {
        descriptor.close();
    }
}
