package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.IBV_SEND_FENCE;
import static io.farwire.verbs.internal.Constants.IBV_SEND_INLINE;
import static io.farwire.verbs.internal.Constants.IBV_SEND_SIGNALED;
import static io.farwire.verbs.internal.Constants.IBV_SEND_SOLICITED;
import static io.farwire.verbs.internal.Constants.IBV_WR_ATOMIC_CMP_AND_SWP;
import static io.farwire.verbs.internal.Constants.IBV_WR_ATOMIC_FETCH_AND_ADD;
import static io.farwire.verbs.internal.Constants.IBV_WR_BIND_MW;
import static io.farwire.verbs.internal.Constants.IBV_WR_LOCAL_INV;
import static io.farwire.verbs.internal.Constants.IBV_WR_RDMA_READ;
import static io.farwire.verbs.internal.Constants.IBV_WR_RDMA_WRITE;
import static io.farwire.verbs.internal.Constants.IBV_WR_RDMA_WRITE_WITH_IMM;
import static io.farwire.verbs.internal.Constants.IBV_WR_SEND;
import static io.farwire.verbs.internal.Constants.IBV_WR_SEND_WITH_IMM;

import io.farwire.verbs.internal.DataPath;
import io.farwire.verbs.internal.Memory;
import io.farwire.verbs.internal.VerbsStructs.IbvSendWr;
import io.farwire.verbs.internal.VerbsStructs.IbvSge;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reusable send-queue requests, set by index and posted with {@link QueuePair#post(SendList, int, int)}. For one thread
 * at a time. It allocates nothing once made, and needs no closing.
 *
 * <p>First choose a request's operation, which leaves it with no data; then give it buffers or inline bytes:
 *
 * {@snippet :
 * list.send(0, id, SendList.SIGNALLED);
 * list.buffer(0, region.address(), 64, region.localKey());
 * queuePair.post(list, 0, 1);
 * }
 *
 * <p>A request stays as it is until changed, so it can be posted again after patching only what differs. The list may
 * be changed as soon as a post returns, and used with any queue pair. Buffers are the card's until the request, or a
 * later one, completes. The card checks them against their regions; for those that READs and atomics store into, see
 * the caution on {@link ReceiveList}.
 */
public final class SendList extends WorkList {
    /** Flag: report success with a completion. Failures always do. A slot is freed only by polling a completion. */
    public static final int SIGNALLED = IBV_SEND_SIGNALED;
    /** Flag: wait for earlier READs and atomics to finish first. */
    public static final int FENCE = IBV_SEND_FENCE;
    /** Flag: wake a receiver that used {@link CompletionQueue#armForSolicited}. */
    public static final int SOLICITED = IBV_SEND_SOLICITED;

    private final int maxInline;
    // The provider follows a bind's pointers, so what they point at must be pinned during the post.
    private final @Nullable MemoryWindow[] windows;
    private final @Nullable MemoryRegion[] regions;
    private int binds;

    /**
     * Makes a list of {@code capacity} requests, each with up to {@code maxGather} buffers or {@code maxInline} bytes.
     */
    public SendList(int capacity, int maxGather, int maxInline) {
        super(IbvSendWr.TYPE, capacity, maxGather, Calls.inRange("inline size", maxInline, 0, 1 << 16));
        this.maxInline = maxInline;
        this.windows = new MemoryWindow[capacity];
        this.regions = new MemoryRegion[capacity];
        for (int index = 0; index < capacity; index++) {
            send(index, 0, 0);
        }
    }

    /** Makes the request a SEND, into the peer's next posted receive. */
    public void send(int index, long id, int flags) {
        begin(index, id, IBV_WR_SEND, flags);
    }

    /** Makes the request a SEND that also carries 32 bits in the peer's completion. Not on iWARP. */
    public void sendWithImmediate(int index, long id, int immediate, int flags) {
        IbvSendWr.IMM_DATA.set(bytes, begin(index, id, IBV_WR_SEND_WITH_IMM, flags), Memory.networkOrder(immediate));
    }

    /** Makes the request a WRITE to the peer's memory. */
    public void write(int index, long id, long remoteAddress, int remoteKey, int flags) {
        target(begin(index, id, IBV_WR_RDMA_WRITE, flags), remoteAddress, remoteKey);
    }

    /** Makes the request a WRITE that also completes one of the peer's receives, with 32 bits. Not on iWARP. */
    public void writeWithImmediate(int index, long id, long remoteAddress, int remoteKey, int immediate, int flags) {
        int request = begin(index, id, IBV_WR_RDMA_WRITE_WITH_IMM, flags);
        IbvSendWr.IMM_DATA.set(bytes, request, Memory.networkOrder(immediate));
        target(request, remoteAddress, remoteKey);
    }

    /** Makes the request a READ of the peer's memory into its buffers. iWARP takes one buffer only. */
    public void read(int index, long id, long remoteAddress, int remoteKey, int flags) {
        target(begin(index, id, IBV_WR_RDMA_READ, flags), remoteAddress, remoteKey);
    }

    /** Makes the request a compare-and-swap of 8 aligned remote bytes. Its one 8-byte buffer gets the old value. */
    public void compareAndSwap(
            int index, long id, long remoteAddress, int remoteKey, long expected, long update, int flags) {
        atomic(begin(index, id, IBV_WR_ATOMIC_CMP_AND_SWP, flags), remoteAddress, remoteKey, expected, update);
    }

    /** Makes the request an addition to 8 aligned remote bytes. Its one 8-byte buffer gets the old value. */
    public void fetchAndAdd(int index, long id, long remoteAddress, int remoteKey, long addend, int flags) {
        atomic(begin(index, id, IBV_WR_ATOMIC_FETCH_AND_ADD, flags), remoteAddress, remoteKey, addend, 0);
    }

    /**
     * Makes the request bind an unbound window to a range of a region that has {@link Access#MW_BIND}.
     *
     * @param rights remote rights only
     * @return the window's new remote key, valid on the queue pair that the request is posted on. A window's keys
     *     repeat after 256 binds.
     */
    public int bindWindow(
            int index,
            long id,
            MemoryWindow window,
            MemoryRegion region,
            long offset,
            long length,
            Set<Access> rights,
            int flags) {
        Objects.checkFromIndexSize(offset, length, region.segment().byteSize());
        int access = Access.mask(rights);
        if ((access & ~Access.REMOTE) != 0 || !window.domain.equals(region.domain)) {
            throw new IllegalArgumentException("A window takes remote rights only, and a region of its own domain.");
        }
        int request = begin(index, id, IBV_WR_BIND_MW, flags);
        windows[index] = window;
        regions[index] = region;
        binds++;
        int key = window.nextKey();
        IbvSendWr.IMM_DATA.set(bytes, request, 0); // rxe refuses a bind otherwise.
        IbvSendWr.BIND_MW.set(bytes, request, window.handle);
        IbvSendWr.BIND_RKEY.set(bytes, request, key);
        IbvSendWr.BIND_MR.set(bytes, request, region.handle);
        IbvSendWr.BIND_ADDR.set(bytes, request, region.address() + offset);
        IbvSendWr.BIND_LENGTH.set(bytes, request, length);
        IbvSendWr.BIND_ACCESS.set(bytes, request, access);
        return key;
    }

    /** Makes the request kill the key of a window that was bound on the same queue pair. */
    public void invalidate(int index, long id, int windowKey, int flags) {
        IbvSendWr.INVALIDATE_RKEY.set(bytes, begin(index, id, IBV_WR_LOCAL_INV, flags), windowKey);
    }

    /** Changes only the id that the request's completion carries. */
    public void id(int index, long id) {
        IbvSendWr.WR_ID.set(bytes, at(index), id);
    }

    /** Changes only the request's flags. */
    public void flags(int index, int flags) {
        int request = at(index);
        IbvSendWr.SEND_FLAGS.set(
                bytes, request, checked(flags) | (IbvSendWr.SEND_FLAGS.get(bytes, request) & IBV_SEND_INLINE));
    }

    /** Makes this registered range the request's only data. */
    public void buffer(int index, long address, int length, int localKey) {
        int request = at(index);
        IbvSendWr.SEND_FLAGS.set(bytes, request, IbvSendWr.SEND_FLAGS.get(bytes, request) & ~IBV_SEND_INLINE);
        setBuffer(request, 0, address, length, localKey);
    }

    /** Adds a registered range to the request's gather list. */
    public void addBuffer(int index, long address, int length, int localKey) {
        int request = at(index);
        if (isInline(request)) {
            throw mixedData();
        }
        appendBuffer(request, address, length, localKey);
    }

    /**
     * Makes these bytes the only data of a SEND or WRITE. They travel inside the request, which saves the card a trip
     * to memory. They are copied now, so the source may be any segment, on the heap too, and is free at once.
     */
    public void inline(int index, MemorySegment source, long offset, int length) {
        putInline(at(index), 0, source, offset, length);
    }

    /** Appends to the request's inline bytes. */
    public void addInline(int index, MemorySegment source, long offset, int length) {
        int request = at(index);
        boolean inline = isInline(request);
        if (!inline && IbvSendWr.NUM_SGE.get(bytes, request) != 0) {
            throw mixedData();
        }
        putInline(request, inline ? IbvSge.LENGTH.get(bytes, bufferAt(request, 0)) : 0, source, offset, length);
    }

    /** The CPU reads inline data, so this is the only place that sets the flag, and only over the list's own memory. */
    private void putInline(int request, int used, MemorySegment source, long offset, int length) {
        if (length > maxInline - used) {
            throw new IllegalArgumentException("This list was made for " + maxInline + " inline bytes in a request.");
        }
        // The four kinds of WRITE and SEND have the lowest opcodes.
        if (IbvSendWr.OPCODE.get(bytes, request) > IBV_WR_SEND_WITH_IMM) {
            throw new IllegalStateException("Only a SEND or a WRITE can carry inline data.");
        }
        int data = extraBytesAt(request);
        MemorySegment.copy(source, offset, memory, data + used, length);
        IbvSendWr.SEND_FLAGS.set(bytes, request, IbvSendWr.SEND_FLAGS.get(bytes, request) | IBV_SEND_INLINE);
        setBuffer(request, 0, base + data, used + length, 0);
    }

    private int begin(int index, long id, int opcode, int flags) {
        int request = at(index);
        IbvSendWr.SEND_FLAGS.set(bytes, request, checked(flags));
        IbvSendWr.WR_ID.set(bytes, request, id);
        IbvSendWr.OPCODE.set(bytes, request, opcode);
        IbvSendWr.NUM_SGE.set(bytes, request, 0);
        if (binds != 0 && windows[index] != null) {
            windows[index] = null;
            regions[index] = null;
            binds--;
        }
        return request;
    }

    private void target(int request, long remoteAddress, int remoteKey) {
        IbvSendWr.REMOTE_ADDR.set(bytes, request, remoteAddress);
        IbvSendWr.RKEY.set(bytes, request, remoteKey);
    }

    private void atomic(int request, long remoteAddress, int remoteKey, long compareOrAdd, long swap) {
        IbvSendWr.ATOMIC_REMOTE_ADDR.set(bytes, request, remoteAddress);
        IbvSendWr.ATOMIC_RKEY.set(bytes, request, remoteKey);
        IbvSendWr.COMPARE_ADD.set(bytes, request, compareOrAdd);
        IbvSendWr.SWAP.set(bytes, request, swap);
    }

    private boolean isInline(int request) {
        return (IbvSendWr.SEND_FLAGS.get(bytes, request) & IBV_SEND_INLINE) != 0;
    }

    private static int checked(int flags) {
        if ((flags & ~(SIGNALLED | FENCE | SOLICITED)) != 0) {
            throw new IllegalArgumentException(
                    "Flags are 0, or SIGNALLED, FENCE and SOLICITED combined, not " + flags + ".");
        }
        return flags;
    }

    private static IllegalStateException mixedData() {
        return new IllegalStateException("A request carries buffers or inline bytes, not both.");
    }

    void post(DataPath function, QueuePair pair, int from, int count) {
        if (binds == 0) {
            post("ibv_post_send", function, pair.handle, from, count);
        } else {
            postWithBinds(function, pair, from, count);
        }
    }

    private void postWithBinds(DataPath function, QueuePair pair, int from, int count) {
        int pinned = 0;
        int posted = 0;
        try {
            for (; pinned < count; pinned++) {
                pinBind(from + pinned, pair);
            }
            post("ibv_post_send", function, pair.handle, from, count);
            posted = count;
        } catch (PostException e) {
            posted = e.posted();
            throw e;
        } finally {
            for (int i = 0; i < pinned; i++) {
                unpinBind(from + i, pair, i < posted);
            }
        }
    }

    private void pinBind(int index, QueuePair pair) {
        MemoryWindow window = windows[index];
        MemoryRegion region = regions[index];
        if (window == null || region == null) {
            return;
        }
        if (!window.domain.equals(pair.domain)) {
            throw new IllegalArgumentException("The window and the queue pair are in different protection domains.");
        }
        if (!window.tryPin()) {
            throw window.closedException();
        }
        if (!region.tryPin()) {
            window.unpin();
            throw region.closedException();
        }
    }

    private void unpinBind(int index, QueuePair pair, boolean posted) {
        MemoryWindow window = windows[index];
        MemoryRegion region = regions[index];
        if (window != null && region != null) {
            if (posted) {
                window.bound(region, pair, IbvSendWr.BIND_RKEY.get(bytes, at(index)));
            }
            window.unpin();
            region.unpin();
        }
    }
}
