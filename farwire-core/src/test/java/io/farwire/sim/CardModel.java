package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.DeviceInfo;
import io.farwire.internal.transport.rdma.device.QueuePair;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A simulated card's limits and behaviour. It starts as a plain RoCE card, and each call returns a changed copy. */
public final class CardModel {
    /** What a card's cable speaks. */
    enum Protocol {
        ROCE,
        INFINIBAND,
        IWARP
    }

    final String driver;
    final Protocol protocol;
    int gather = 1;
    int readGather = 1;
    int queueDepth = 8192;
    int completionEntries = 1 << 20;
    int initiatorDepth = 16;
    int responderDepth = 16;
    long regionBytes = Long.MAX_VALUE;
    long messageBytes = 1 << 30;
    int mtuBytes = 1024;
    int inlineBytes;
    boolean atomics;
    boolean claimsWindows;
    boolean implicitPaging;

    /** The bytes of a send ring's entry beside its data or its gather list, or zero if the kernel pays for the ring. */
    int requestHeaderBytes = 32;

    private Set<Quirk> quirks = Set.of();

    CardModel(String driver, Protocol protocol) {
        this.driver = driver;
        this.protocol = protocol;
    }

    private CardModel changed(Consumer<CardModel> change) {
        return changed(driver, protocol, change);
    }

    private CardModel changed(String name, Protocol cable, Consumer<CardModel> change) {
        CardModel copy = new CardModel(name, cable);
        copy.gather = gather;
        copy.readGather = readGather;
        copy.queueDepth = queueDepth;
        copy.completionEntries = completionEntries;
        copy.initiatorDepth = initiatorDepth;
        copy.responderDepth = responderDepth;
        copy.regionBytes = regionBytes;
        copy.messageBytes = messageBytes;
        copy.mtuBytes = mtuBytes;
        copy.inlineBytes = inlineBytes;
        copy.atomics = atomics;
        copy.claimsWindows = claimsWindows;
        copy.implicitPaging = implicitPaging;
        copy.requestHeaderBytes = requestHeaderBytes;
        copy.quirks = quirks;
        change.accept(copy);
        return copy;
    }

    CardModel speaking(Protocol cable) {
        return changed(driver, cable, _ -> {});
    }

    /** The same card under a driver's name that Farwire knows nothing of. */
    public CardModel unrecognised() {
        return changed("unknown", protocol, _ -> {});
    }

    CardModel lists(int send, int read) {
        return changed(card -> {
            card.gather = send;
            card.readGather = read;
        });
    }

    CardModel queues(int depth, int entries) {
        return changed(card -> {
            card.queueDepth = depth;
            card.completionEntries = entries;
        });
    }

    CardModel reads(int initiator, int responder) {
        return changed(card -> {
            card.initiatorDepth = initiator;
            card.responderDepth = responder;
        });
    }

    CardModel largestRegion(long bytes) {
        return changed(card -> card.regionBytes = bytes);
    }

    CardModel largestMessage(long bytes) {
        return changed(card -> card.messageBytes = bytes);
    }

    public CardModel mtu(int bytes) {
        return changed(card -> card.mtuBytes = bytes);
    }

    CardModel inline(int bytes) {
        return changed(card -> card.inlineBytes = bytes);
    }

    CardModel requestHeader(int bytes) {
        return changed(card -> card.requestHeaderBytes = bytes);
    }

    CardModel withAtomics() {
        return changed(card -> card.atomics = true);
    }

    public CardModel claimingWindows() {
        return changed(card -> card.claimsWindows = true);
    }

    CardModel withImplicitPaging() {
        return changed(card -> card.implicitPaging = true);
    }

    public CardModel with(Quirk... more) {
        return changed(card ->
                card.quirks = Stream.concat(quirks.stream(), Stream.of(more)).collect(Collectors.toUnmodifiableSet()));
    }

    public boolean has(Quirk quirk) {
        return quirks.contains(quirk);
    }

    /** Whether its memory windows really work. */
    public boolean hasWindows() {
        return claimsWindows && !has(Quirk.NO_WINDOWS) && !has(Quirk.NO_BINDS);
    }

    public int mtuBytes() {
        return mtuBytes;
    }

    public boolean isIwarp() {
        return protocol == Protocol.IWARP;
    }

    boolean isRoce() {
        return protocol == Protocol.ROCE;
    }

    /** Whether the two can share a cable. Alibaba's iWARP has a handshake of its own ({@code erdma_proc_mpareq}). */
    public boolean speaksTo(CardModel other) {
        return protocol == other.protocol && (!isIwarp() || driver.equals(other.driver));
    }

    /** What it says of itself. */
    public DeviceInfo info() {
        return new DeviceInfo(
                driver,
                "simulated",
                0,
                0,
                isIwarp(),
                gather,
                readGather,
                queueDepth,
                completionEntries,
                initiatorDepth,
                responderDepth,
                regionBytes,
                atomics,
                claimsWindows,
                implicitPaging);
    }

    /** The size of a queue pair's rings, which are locked in memory. */
    long ringBytes(QueuePair.Shape shape) {
        if (requestHeaderBytes == 0) {
            return 0;
        }
        long request =
                Math.ceilDiv(requestHeaderBytes + Math.max(16 * shape.gather(), shape.inlineBytes() + 4), 64) * 64L;
        return powerOfTwo(shape.sendDepth() * request) + powerOfTwo(shape.receiveDepth() * 16L);
    }

    private static long powerOfTwo(long least) {
        return Long.highestOneBit(2 * least - 1);
    }
}
