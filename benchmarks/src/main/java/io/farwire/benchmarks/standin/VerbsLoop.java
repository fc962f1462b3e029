package io.farwire.benchmarks.standin;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.farwire.verbs.Access;
import io.farwire.verbs.CompletionQueue;
import io.farwire.verbs.Completions;
import io.farwire.verbs.Device;
import io.farwire.verbs.MemoryRegion;
import io.farwire.verbs.ProtectionDomain;
import io.farwire.verbs.QueuePair;
import io.farwire.verbs.QueuePairPath;
import io.farwire.verbs.ReceiveList;
import io.farwire.verbs.SendList;
import io.farwire.verbs.Verbs;
import java.lang.foreign.MemorySegment;
import java.util.Set;

/** The twin of {@code plain_loop.c}, on {@code farwire-verbs} alone. */
final class VerbsLoop implements Workload {
    private static final int SIZE = 64;
    private static final int SIGNAL_EVERY = 32;
    private static final int LISTS_PER_RUN = 64;

    private final Device device = Verbs.open(Verbs.deviceNames().getFirst());
    private final int list;
    private final CompletionQueue queue;
    private final QueuePair sender;
    private final QueuePair receiver;
    private final MemoryRegion outgoing;
    private final MemoryRegion incoming;
    private final SendList sends;
    private final ReceiveList receives;
    private final Completions completions;
    private long sent;
    private long received;

    VerbsLoop(int list) {
        this.list = list;
        sends = new SendList(list, 1, 0);
        receives = new ReceiveList(list, 1);
        completions = new Completions(2 * list);
        queue = device.createCompletionQueue(2 * list);
        ProtectionDomain domain = device.allocateProtectionDomain();
        outgoing = domain.allocate((long) list * SIZE, Set.of());
        incoming = domain.allocate((long) list * SIZE, Set.of(Access.LOCAL_WRITE));
        var capacity = new QueuePair.Capacity(2 * SIGNAL_EVERY, list, 1, 1, 0);
        sender = domain.createQueuePair(1, queue, queue, capacity);
        receiver = domain.createQueuePair(1, queue, queue, capacity);
        sender.connect(new QueuePairPath(receiver.number(), 0, 0));
        for (int i = 0; i < list; i++) {
            sends.buffer(i, outgoing.address() + (long) i * SIZE, SIZE, outgoing.localKey());
            receives.receive(i, i, incoming.address() + (long) i * SIZE, SIZE, incoming.localKey());
        }
        receiver.post(receives, 0, list);
    }

    @Override
    public long run() {
        for (int i = 0; i < LISTS_PER_RUN; i++) {
            postSends();
            checkArrivals();
            receiver.post(receives, 0, list);
        }
        Workload.require(received == sent);
        return (long) LISTS_PER_RUN * list;
    }

    private void postSends() {
        MemorySegment memory = outgoing.segment();
        for (int i = 0; i < list; i++) {
            memory.set(JAVA_LONG, (long) i * SIZE, sent);
            sends.id(i, sent++);
            sends.flags(i, sent % SIGNAL_EVERY == 0 ? SendList.SIGNALLED : 0);
        }
        sender.post(sends, 0, list);
    }

    private void checkArrivals() {
        MemorySegment memory = incoming.segment();
        for (int i = 0, count = queue.poll(completions); i < count; i++) {
            Workload.require(completions.succeeded(i));
            if (completions.isReceive(i)) {
                Workload.require(memory.get(JAVA_LONG, completions.id(i) * SIZE) == received++);
            }
        }
    }

    /** It sends from where the messages lie, as the C loop does. */
    @Override
    public long copiedBytes() {
        return 0;
    }

    @Override
    public void close() {
        device.close();
    }
}
