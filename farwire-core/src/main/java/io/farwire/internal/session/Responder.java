package io.farwire.internal.session;

import io.farwire.internal.line.Promise;
import io.farwire.internal.line.AccessGuard;
import io.farwire.Buffer;
import io.farwire.SendResult;
import io.farwire.internal.config.Keys;
import io.farwire.internal.lane.Outbound;
import io.farwire.internal.lane.Outgoing;
import io.farwire.internal.line.Failures;
import io.farwire.internal.line.Ids;
import io.farwire.internal.line.Line;
import io.farwire.internal.memory.BufferHandle;
import io.farwire.internal.memory.Memory;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Protocol;
import io.farwire.internal.wire.Text;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** The replies that this end owes. Any thread may give one; the loop lets the first for each request through. */
final class Responder implements Outbound.Admission {
    private final Session session;
    private final Line line;
    private final int maxRequests;
    private final long maxLoadingBytes;
    private final AtomicLong loadingBytes = new AtomicLong();
    /** By the index in each id. */
    private long[] owed = {};

    private int owedCount;

    Responder(Session session, Line line) {
        this.session = session;
        this.line = line;
        this.maxRequests = line.config.get(Keys.MAX_REQUESTS);
        this.maxLoadingBytes = line.config.get(Keys.MAX_RETAINED);
    }

    void owe(long id) {
        int index = Ids.index(id);
        Protocol.check(id != Ids.NONE && index >= 0 && index < maxRequests, "more requests than max-requests allows");
        if (index >= owed.length) {
            owed = Arrays.copyOf(owed, Math.min(2 * index + 4, maxRequests));
        }
        Protocol.check(owed[index] == Ids.NONE, "a request in the place of one that is unanswered");
        owed[index] = id;
        owedCount++;
    }

    private boolean isOwed(long id) {
        int index = Ids.index(id);
        return id != Ids.NONE && index >= 0 && index < owed.length && owed[index] == id;
    }

    private boolean settle(long id) {
        if (!isOwed(id)) {
            return false;
        }
        owed[Ids.index(id)] = Ids.NONE;
        if (--owedCount == 0 && session.closing.isLeaving()) {
            line.pumpSoon();
        }
        return true;
    }

    @Override
    public boolean admit(Outgoing reply) {
        return settle(reply.id);
    }

    boolean owesNothing() {
        return owedCount == 0;
    }

    /** While replies pile up, no further request is delivered. That is what bounds them. */
    boolean isCongested() {
        return session.repliesOut.isFull() || loadingBytes.get() > maxLoadingBytes;
    }

    void reply(long id, MemorySegment body) {
        send(Frames.REPLY, id, body);
    }

    void reply(long id, Buffer body) {
        try (BufferHandle buffer = BufferHandle.of(body, line.pool)) {
            if (allows(id, buffer.length())) {
                session.repliesOut.submit(session.repliesOut.sharing(Frames.REPLY, id, buffer));
            }
        }
    }

    void replyError(long id, String reason) {
        send(Frames.ERROR, id, MemorySegment.ofArray(Text.encode(reason)));
    }

    CompletableFuture<Void> replyFile(long id, FileChannel file, long position, long length) {
        FileRange range = new FileRange(file, position, length);
        if (!allows(id, length)) {
            return CompletableFuture.completedFuture(null);
        }
        Memory block = line.pool.take(length);
        loadingBytes.addAndGet(length);
        AccessGuard guard = new AccessGuard();
        Promise<Void> promise = Promise.ofNothing(line, guard);
        CompletableFuture<Void> loading = range.load(block, line.node.workers(), guard);
        var _ = loading.whenComplete((_, failure) -> {
            try (Buffer loaded = new BufferHandle(block, block.offset(), length, false)) {
                if (failure == null) {
                    reply(id, loaded);
                } else {
                    replyError(id, Failures.of(failure).getMessage());
                }
            } finally {
                loadingBytes.addAndGet(-length);
                line.wake();
                promise.onComplete(0, failure == null ? null : Failures.of(failure));
            }
        });
        return promise.future();
    }

    /** Returns whether the request was still owed, so that the application should hear of it. */
    boolean cancel(long id) {
        boolean wasOwed = isOwed(id);
        if (wasOwed) {
            replyError(id, "");
        }
        return wasOwed;
    }

    private void send(int kind, long id, MemorySegment body) {
        Outbound lane = session.repliesOut;
        long length = body.byteSize();
        if (line.loop.inLoop() && isOwed(id) && lane.tryWrite(kind, id, body, 0, length)) {
            settle(id);
            return;
        }
        if (!allows(id, length)) {
            return;
        }
        if (!lane.canWrite(kind, length)) {
            lane.submit(lane.copyOf(kind, id, body, 0, length));
        } else if (isOwed(id)) {
            lane.write(kind, id, body, 0, (int) length);
            settle(id);
        }
    }

    private boolean allows(long id, long length) {
        SendResult result = session.repliesOut.check(length);
        if (result == SendResult.TOO_LARGE) {
            replyError(
                    id,
                    "The reply of %d bytes exceeds the requester's max-message of %d."
                            .formatted(length, line.peer.maxMessageBytes()));
        }
        return result == SendResult.ACCEPTED;
    }
}
