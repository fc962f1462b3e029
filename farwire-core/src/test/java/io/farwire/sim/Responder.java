package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.CompletionStatus;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;

/** The card's side of a receive queue, and of the peer's one-sided requests. */
final class Responder {
    private static final int LONG_BYTES = 4096;

    private final SimQueuePair pair;
    private final ArrayDeque<Request> receives = new ArrayDeque<>();
    private final PipelineStage flusher;
    private boolean heard;

    Responder(SimQueuePair pair) {
        this.pair = pair;
        flusher = new PipelineStage(pair.sim, this::flushOne);
    }

    void add(Request receive) {
        receives.add(receive);
        if (pair.state == SimQueuePair.State.FAILED) {
            flush();
        }
    }

    void flush() {
        flusher.kick();
    }

    private boolean flushOne() {
        if (pair.state != SimQueuePair.State.FAILED || receives.isEmpty()) {
            return false;
        }
        pair.complete(receives.remove(), CompletionStatus.FLUSHED);
        return true;
    }

    boolean hasHeard() {
        return heard;
    }

    void hear() {
        if (!heard && pair.id != null) {
            pair.id.firstData();
        }
        heard = true;
    }

    /** Carries out the peer's request, or part of a WRITE, and returns the status that the peer will see. */
    int execute(Request request) {
        return switch (request.kind) {
            case SEND -> receive(request);
            case WRITE -> admits(request, AccessFlags.REMOTE_WRITE) ? write(request) : refuse();
            case READ -> admits(request, AccessFlags.REMOTE_READ) ? read(request) : refuse();
            default -> admits(request, AccessFlags.REMOTE_ATOMIC) ? atomic(request) : refuse();
        };
    }

    private int receive(Request send) {
        Request receive = receives.poll();
        if (receive == null) {
            send.queuePair.host.receiverNotReady++;
            pair.expect(false, "had no receive posted for a SEND");
            return CompletionStatus.RECEIVER_NOT_READY;
        }
        boolean fits = pair.expect(send.length <= receive.length, "was sent more than its receive holds");
        if (!fits || receive.status != CompletionStatus.SUCCESS || !receive.isAccessible()) {
            pair.complete(receive, fits ? CompletionStatus.LOCAL_PROTECTION : CompletionStatus.LOCAL_LENGTH);
            pair.fail();
            return fits ? CompletionStatus.REMOTE_OPERATION : CompletionStatus.REMOTE_INVALID_REQUEST;
        }
        receive.scatter(send.payload());
        receive.received = (int) send.length;
        pair.complete(receive, CompletionStatus.SUCCESS);
        return CompletionStatus.SUCCESS;
    }

    /** A request for no bytes has no key to check. */
    private boolean admits(Request request, int right) {
        KeyRights opening = pair.domain.openings.get(request.remoteKey);
        return request.length == 0
                || (opening != null && opening.admits(pair, request.remoteAddress, request.length, right));
    }

    private int refuse() {
        pair.sim.refusals++;
        pair.expect(pair.sim.expectsRefusals, "refused its peer's key, range or right");
        pair.breakDown();
        return CompletionStatus.REMOTE_ACCESS;
    }

    /** The ends may land before the middle, so that watching either of them proves nothing. */
    private int write(Request request) {
        long length = request.length;
        long edge = length / 3;
        if (request.partlyPlaced) {
            request.partlyPlaced = false;
            place(request, edge, length - 2 * edge);
        } else if (edge > 0 && pair.sim.dice.oneIn(2)) {
            request.partlyPlaced = true;
            place(request, length - edge, edge);
            place(request, 0, edge);
        } else if (length > 0) {
            place(request, 0, length);
        }
        if (pair.host.model().has(Quirk.CORRUPTS_WRITES) && length > LONG_BYTES && !request.partlyPlaced) {
            Request.corrupt(Request.MEMORY.asSlice(request.remoteAddress, length));
        }
        return CompletionStatus.SUCCESS;
    }

    private static void place(Request request, long offset, long bytes) {
        MemorySegment.copy(request.payload(), offset, Request.MEMORY, request.remoteAddress + offset, bytes);
    }

    private int read(Request request) {
        if (request.length > 0) {
            MemorySegment bytes = Request.MEMORY.asSlice(request.remoteAddress, request.length);
            if (request.queuePair.host.model().has(Quirk.CORRUPTS_READS) && request.length > LONG_BYTES) {
                bytes = MemorySegment.ofArray(bytes.toArray(ValueLayout.JAVA_BYTE));
                Request.corrupt(bytes);
            }
            request.scatter(bytes);
        }
        return CompletionStatus.SUCCESS;
    }

    private int atomic(Request request) {
        boolean valid = pair.expect(pair.host.model().atomics, "has no atomics for its peer")
                && pair.expect(request.remoteAddress % Long.BYTES == 0, "was sent a misaligned atomic");
        if (!valid) {
            pair.breakDown();
            return CompletionStatus.REMOTE_INVALID_REQUEST;
        }
        long old = Request.MEMORY.get(ValueLayout.JAVA_LONG, request.remoteAddress);
        if (request.kind == Request.Kind.FETCH_AND_ADD) {
            Request.MEMORY.set(ValueLayout.JAVA_LONG, request.remoteAddress, old + request.operand);
        } else if (old == request.expected) {
            Request.MEMORY.set(ValueLayout.JAVA_LONG, request.remoteAddress, request.operand);
        }
        request.scatter(MemorySegment.ofArray(new long[] {old}));
        return CompletionStatus.SUCCESS;
    }
}
