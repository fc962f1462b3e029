package io.farwire.internal.transport.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.Transfer;
import io.farwire.internal.wire.Hello;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;

/** One end of a link. It sends numbered frames as space allows, and checks every byte of those that it receives. */
final class LinkEndpoint implements Link.Receiver {
    private static final int TYPE = 7;

    final TestNode side;
    final LinkContext context;
    final List<String> faults = new ArrayList<>();
    Link link;
    Hello peer;
    FarwireException failure;
    Fallback fallback;
    int sent;
    int received;
    int rooms;
    Runnable afterFrame = () -> {};

    private final ArrayDeque<Integer> unsent = new ArrayDeque<>();
    private final ArrayDeque<Transfer> unstarted = new ArrayDeque<>();
    private boolean closed;

    LinkEndpoint(TestNode side, LinkContext context) {
        this.side = side;
        this.context = context;
    }

    boolean isUp() {
        return peer != null;
    }

    boolean isBroken() {
        return failure != null;
    }

    long count(Metric metric) {
        return context.counters().get(metric);
    }

    RemoteAccess direct() {
        return link.directAccess();
    }

    void send(int length) {
        send(1, () -> length);
    }

    void send(int frames, IntSupplier lengths) {
        for (int i = 0; i < frames; i++) {
            unsent.add(lengths.getAsInt());
        }
        push();
    }

    void start(Transfer transfer) {
        unstarted.add(transfer);
        push();
    }

    private void push() {
        while (!unstarted.isEmpty() && direct().start(unstarted.peek())) {
            unstarted.remove();
        }
        for (long offset; !unsent.isEmpty() && (offset = link.claim(unsent.peek())) != Link.NO_SPACE; sent++) {
            commit(offset, unsent.remove());
        }
        link.flush();
    }

    /** Sends a frame only if it can leave at once, and returns whether it could. */
    boolean sendImmediately(int length) {
        long offset = link.claimImmediate(length);
        if (offset != Link.NO_SPACE) {
            commit(offset, length);
            sent++;
            link.flush();
        }
        return offset != Link.NO_SPACE;
    }

    private void commit(long offset, int length) {
        for (int i = 0; i < length; i++) {
            link.claimed().set(ValueLayout.JAVA_BYTE, offset + i, content(sent, length, i));
        }
        link.commit(sent << 8 | TYPE, length);
    }

    private static byte content(int frame, int length, int index) {
        return (byte) (31 * frame + 7 * length + index + (index >> 8));
    }

    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        noteIfOver("a frame");
        try {
            if (tag == Hello.TAG && peer == null) {
                peer = Hello.decode(memory.asSlice(offset, length).asByteBuffer());
                return;
            }
        } catch (FarwireException bad) {
            faults.add(bad.toString());
        }
        boolean intact = tag == (received << 8 | TYPE) && offset % 8 == 0;
        for (int i = 0; intact && i < length; i++) {
            intact = memory.get(ValueLayout.JAVA_BYTE, offset + i) == content(received, length, i);
        }
        if (!intact) {
            faults.add("frame " + received + " is damaged or out of order");
        }
        received++;
        afterFrame.run();
    }

    @Override
    public void onSpace() {
        noteIfOver("room");
        rooms++;
        push();
    }

    @Override
    public void onBroken(FarwireException cause) {
        noteIfOver("a break");
        failure = cause;
    }

    private void noteIfOver(String callback) {
        if (closed || failure != null) {
            faults.add(callback + " was reported after the end");
        }
    }

    void close() {
        closed = true;
        if (link != null) {
            link.close();
        }
        assertThat(faults).isEmpty();
    }
}
