package io.farwire.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Await;
import java.lang.foreign.MemorySegment;
import java.util.Set;

/** One end of a test's connection: a device of its own, a queue pair, and 4 KiB that a peer may use freely. */
final class End implements AutoCloseable {
    static final QueuePair.Capacity CAPACITY = new QueuePair.Capacity(16, 16, 2, 2, 64);
    static final Set<Access> READ_WRITE = Set.of(Access.LOCAL_WRITE, Access.REMOTE_READ, Access.REMOTE_WRITE);

    final Device device;
    final ProtectionDomain domain;
    final CompletionChannel channel;
    final CompletionQueue queue;
    final QueuePair pair;
    final MemoryRegion region;
    final SendList sends = new SendList(32, 2, 64);
    final ReceiveList receives = new ReceiveList(32, 2);
    final Completions done = new Completions(1);

    End(String deviceName) {
        device = Verbs.open(deviceName);
        domain = device.allocateProtectionDomain();
        channel = device.createCompletionChannel();
        queue = channel.createCompletionQueue(64);
        pair = domain.createQueuePair(1, queue, queue, CAPACITY);
        region = domain.allocate(4096, READ_WRITE);
    }

    void postReceive(long id, int offset, int length) {
        receives.receive(0, id, region.address() + offset, length, region.localKey());
        pair.post(receives, 0, 1);
    }

    void sendText(String text) throws InterruptedException {
        sends.send(0, 0, SendList.SIGNALLED);
        sends.inline(0, MemorySegment.ofArray(text.getBytes(US_ASCII)), 0, text.length());
        assertThat(run()).isEqualTo(CompletionStatus.SUCCESS);
    }

    /** Gives the first request a buffer in this end's region. */
    void buffer(int offset, int length) {
        sends.buffer(0, region.address() + offset, length, region.localKey());
    }

    /** Posts the first request, and waits for the next completion. */
    CompletionStatus run() throws InterruptedException {
        pair.post(sends, 0, 1);
        return next().status(0);
    }

    /** Sleeps until there is a completion, which is at index 0 of the result. */
    Completions next() throws InterruptedException {
        while (queue.poll(done) == 0) {
            queue.arm();
            if (queue.poll(done) != 0) {
                break;
            }
            assertThat(channel.await(Await.DEADLINE)).isSameAs(queue);
        }
        return done;
    }

    String text(int offset, int length) {
        return new String(region.segment().asSlice(offset, length).toArray(JAVA_BYTE), US_ASCII);
    }

    @Override
    public void close() {
        device.close();
    }
}
