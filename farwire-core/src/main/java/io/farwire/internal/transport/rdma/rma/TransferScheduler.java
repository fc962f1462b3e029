package io.farwire.internal.transport.rdma.rma;

import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.Transfer;
import io.farwire.internal.transport.Transfer.Kind;
import io.farwire.internal.transport.rdma.datapath.QueuePairConfig;
import io.farwire.internal.transport.rdma.datapath.SendQueue;
import io.farwire.internal.transport.rdma.datapath.WorkId;
import io.farwire.internal.transport.rdma.device.DeviceInfo;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Cuts transfers into READs, WRITEs and atomic operations. A packet waits behind whatever is in the send queue, so only
 * a few chunks' worth of bytes are ever there.
 */
public final class TransferScheduler {
    private static final int CHUNKS_IN_FLIGHT = 4;
    private static final long LEAST_BYTES_IN_FLIGHT = 1 << 20;
    private static final long NO_WORD = -1;
    /** No key is checked for a request of no bytes, but some iWARP cards refuse zero. */
    private static final int ANY_KEY = 1;

    /** One request in flight. */
    private final class Chunk extends SendQueue.Job {
        /** Set on a transfer's last request only. */
        @Nullable
        Transfer finishes;

        /** Set for a READ that lands in the read buffer, with its place in these parts. */
        @Nullable
        GatherList target;

        long position;

        long word = NO_WORD;
        int bytes;

        @Override
        public void completed() {
            Transfer transfer = finishes;
            long result = word == NO_WORD ? 0 : memory.get(ValueLayout.JAVA_LONG, word);
            if (target != null) {
                Objects.requireNonNull(readBuffer).deliver(target, position, bytes);
            }
            bytesInFlight -= bytes;
            clear();
            spare.push(this);
            if (transfer != null) {
                transfer.completed(result);
            }
        }

        void clear() {
            target = null;
            finishes = null;
            word = NO_WORD;
            bytes = 0;
        }
    }

    private final MemorySegment memory;
    private final int localKey;
    private final SendQueue sends;
    private final QueuePair queuePair;
    private final RegistrationCache registrations;
    private final int chunkBytes;
    private final int inlineBytes;
    private final int writeGather;
    private final int readGather;
    private final long mostInFlight;
    private final boolean completionMeansPlaced;
    private final @Nullable ReadBuffer readBuffer;
    private final ArrayDeque<Chunk> spare = new ArrayDeque<>(0);

    private long bytesInFlight;
    private long unsignalledBytes;
    /** Where the transfer that is being staged has got to: a part, and an offset in it. */
    private int part;

    private long within;

    public TransferScheduler(
            QueuePair queuePair,
            SendQueue sends,
            QueuePairConfig config,
            DeviceInfo card,
            RegistrationCache registrations,
            @Nullable ReadBuffer readBuffer,
            MemorySegment memory,
            int localKey) {
        this.readBuffer = readBuffer;
        this.memory = memory;
        this.localKey = localKey;
        this.sends = sends;
        this.queuePair = queuePair;
        this.registrations = registrations;
        completionMeansPlaced = card.completionMeansPlaced();

        chunkBytes = config.largestTransfer();
        // Chelsio ignores the flag on a WRITE that it fuses with the SEND behind it, and iWARP gains little from it.
        inlineBytes = config.isIwarp() ? 0 : config.shape().inlineBytes();
        writeGather = config.shape().gather();
        readGather = Math.min(writeGather, card.maxReadGather());
        mostInFlight = Math.max(LEAST_BYTES_IN_FLIGHT, (long) CHUNKS_IN_FLIGHT * chunkBytes);
    }

    /** As {@link io.farwire.internal.transport.RemoteAccess#start}. */
    boolean stage(Transfer transfer) {
        if (transfer.kind == Kind.COMPARE_AND_SWAP || transfer.kind == Kind.FETCH_AND_ADD) {
            return stageAtomic(transfer);
        }
        boolean fetches = transfer.kind == Kind.READ;
        part = 0;
        within = transfer.staged;
        while (transfer.staged < transfer.end()) {
            if (bytesInFlight >= mostInFlight || !sends.hasSlotsForJobs(1) || (fetches && !sends.mayFetch())) {
                return false;
            }
            skipFinishedParts(transfer.parts);
            if (transfer.kind != Kind.READ) {
                stageWrite(transfer);
            } else if (readBuffer == null) {
                stageRead(transfer);
            } else if (!stageBufferedRead(transfer, readBuffer)) {
                return false;
            }
        }
        return true;
    }

    private void stageWrite(Transfer transfer) {
        int bytes = measure(transfer, writeGather);
        unsignalledBytes += bytes;
        int flags = sends.flags(unsignalledBytes >= mostInFlight / CHUNKS_IN_FLIGHT, bytes);
        if (flags != 0) {
            unsignalledBytes = 0;
        }
        queuePair.write(
                sends.nextId(WorkId.SEND),
                bytes <= inlineBytes ? flags | QueuePair.INLINE : flags,
                transfer.remoteAddress + transfer.staged,
                transfer.remoteKey);
        gather(transfer.parts, bytes);
        sends.staged(flags, advance(transfer, bytes), false);
    }

    private void stageRead(Transfer transfer) {
        int bytes = measure(transfer, readGather);
        beginRead(transfer);
        gather(transfer.parts, bytes);
        sends.staged(QueuePair.SIGNALLED, advance(transfer, bytes), true);
    }

    private void beginRead(Transfer transfer) {
        queuePair.read(
                sends.nextId(WorkId.FETCH),
                QueuePair.SIGNALLED,
                transfer.remoteAddress + transfer.staged,
                transfer.remoteKey);
    }

    /** Returns false if the buffer is full. */
    private boolean stageBufferedRead(Transfer transfer, ReadBuffer buffer) {
        long position = transfer.staged;
        int bytes = (int) Math.min(Math.min(buffer.space(), chunkBytes), transfer.end() - position);
        if (bytes == 0) {
            return false;
        }
        beginRead(transfer);
        buffer.reserve(queuePair, bytes);
        Chunk chunk = advance(transfer, bytes);
        chunk.target = transfer.parts;
        chunk.position = position;
        sends.staged(QueuePair.SIGNALLED, chunk, true);
        return true;
    }

    private boolean stageAtomic(Transfer transfer) {
        if (!sends.hasSlotsForJobs(1) || !sends.mayFetch()) {
            return false;
        }
        long id = sends.nextId(WorkId.FETCH);
        if (transfer.kind == Kind.FETCH_AND_ADD) {
            queuePair.fetchAndAdd(
                    id, QueuePair.SIGNALLED, transfer.remoteAddress, transfer.remoteKey, transfer.operand);
        } else {
            queuePair.compareAndSwap(
                    id,
                    QueuePair.SIGNALLED,
                    transfer.remoteAddress,
                    transfer.remoteKey,
                    transfer.operand,
                    transfer.replacement);
        }
        Chunk chunk = take();
        chunk.finishes = transfer;
        chunk.word = sends.nextWord();
        queuePair.gather(memory.address() + chunk.word, Long.BYTES, localKey);
        sends.staged(QueuePair.SIGNALLED, chunk, true);
        return true;
    }

    /**
     * Only for a link's last request. Soft-iWARP can answer a READ of nothing with its previous request's length, which
     * ends the connection: after everything has been placed, so here that does no harm.
     */
    void provePlacement() {
        if (!completionMeansPlaced) {
            sends.probe(take(), 0, ANY_KEY);
        }
    }

    /** Stages a WRITE of nothing, which needs neither a key nor a credit. */
    void stageEmptyWrite(boolean signal) {
        int flags = sends.flags(signal);
        queuePair.write(sends.nextId(WorkId.SEND), flags, 0, ANY_KEY);
        sends.staged(flags);
    }

    private void skipFinishedParts(GatherList parts) {
        while (within >= parts.length(part)) {
            within -= parts.length(part++);
        }
    }

    /** The bytes of the next chunk, which may come from at most {@code pieces} parts. */
    private int measure(Transfer transfer, int pieces) {
        GatherList parts = transfer.parts;
        long bytes = -within;
        for (int i = part, used = 0; i < parts.count() && used < pieces && bytes < chunkBytes; i++) {
            bytes += parts.length(i);
            used += parts.length(i) > 0 ? 1 : 0;
        }
        return (int) Math.min(Math.min(bytes, chunkBytes), transfer.end() - transfer.staged);
    }

    private void gather(GatherList parts, int bytes) {
        for (int left = bytes; left > 0; ) {
            skipFinishedParts(parts);
            Memory source = parts.memory(part);
            int piece = (int) Math.min(left, parts.length(part) - within);
            queuePair.gather(
                    source.base().address() + parts.offset(part) + within, piece, registrations.keyOf(source.slab()));
            within += piece;
            left -= piece;
        }
    }

    private Chunk advance(Transfer transfer, int bytes) {
        transfer.staged += bytes;
        bytesInFlight += bytes;
        Chunk chunk = take();
        chunk.bytes = bytes;
        chunk.finishes = transfer.staged == transfer.end() ? transfer : null;
        return chunk;
    }

    private Chunk take() {
        Chunk chunk = spare.poll();
        return chunk == null ? new Chunk() : chunk;
    }
}
