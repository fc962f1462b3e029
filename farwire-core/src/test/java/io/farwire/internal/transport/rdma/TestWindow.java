package io.farwire.internal.transport.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteWindow;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Some memory of one end, which can be exposed and records what becomes of that. */
final class TestWindow implements RemoteWindow {
    final LinkEndpoint end;
    long address;
    int key;
    FarwireException refusal;
    boolean isOpen;

    private final Memory memory;
    private final long offset;
    private final long length;
    private int rights;
    private int handle;

    TestWindow(LinkEndpoint end, Memory memory, long offset, long length) {
        this.end = end;
        this.memory = memory;
        this.offset = offset;
        this.length = length;
    }

    /** It fills a slab of its own, since Soft-RoCE opens nothing smaller. */
    static TestWindow random(TestFabric testFabric, LinkEndpoint end, int length) {
        Memory memory = new Memory(end.side.pool.allocate(length), 0, length) {
            @Override
            protected void recycle() {}
        };
        TestWindow range = new TestWindow(end, memory, 0, length);
        byte[] bytes = new byte[length];
        testFabric.random().nextBytes(bytes);
        range.segment().copyFrom(MemorySegment.ofArray(bytes));
        return range;
    }

    static TestWindow borrowed(LinkEndpoint end, MemorySegment segment) {
        Memory memory = new Memory(end.side.pool.borrow(segment), 0, segment.byteSize()) {
            @Override
            protected void recycle() {}
        };
        return new TestWindow(end, memory, 0, segment.byteSize());
    }

    TestWindow slice(long from, long bytes) {
        return new TestWindow(end, memory, offset + from, bytes);
    }

    MemorySegment segment() {
        return memory.base().asSlice(offset, length);
    }

    byte[] bytes() {
        return segment().toArray(ValueLayout.JAVA_BYTE);
    }

    /** Exposes, and tells the peer in a frame as the layer above would. */
    TestWindow expose(TestFabric testFabric, LinkEndpoint peer, int asked) {
        rights = asked;
        end.direct().expose(this);
        testFabric.runUntil("the exposure", () -> isOpen || refusal != null);
        int goal = end.sent + 1;
        end.send(8);
        testFabric.runUntil("its announcement", () -> peer.received == goal);
        return this;
    }

    void beginExposing(int asked) {
        rights = asked;
        end.direct().expose(this);
    }

    void withdraw(TestFabric testFabric) {
        end.direct().withdraw(this);
        testFabric.runUntil("the withdrawal", () -> !isOpen);
    }

    @Override
    public Memory memory() {
        return memory;
    }

    @Override
    public long offset() {
        return offset;
    }

    @Override
    public long length() {
        return length;
    }

    @Override
    public Purpose purpose() {
        return Purpose.GRANT;
    }

    @Override
    public int rights() {
        return rights;
    }

    @Override
    public void exposed(long address, int key, int handle) {
        this.address = address;
        this.key = key;
        this.handle = handle;
        isOpen = true;
    }

    @Override
    public int handle() {
        return handle;
    }

    @Override
    public void refused(FarwireException failure) {
        refusal = failure;
    }

    @Override
    public void withdrawn() {
        isOpen = false;
    }
}
