package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Decides whether a link sends enough to keep its staging ring and the peer's loan. Its timer runs only while it does. */
public final class SendLoad {
    private static final long SECOND_NANOS = 1_000_000_000;

    /** While memory is short, a new link that stays quiet makes way for the next this soon. */
    private static final long FIRST_LOOK_NANOS = 100_000_000;

    /** Within a second. Heartbeats stay well below both. */
    private static final int PACKETS_TO_GROW = 16;

    private static final int PACKETS_TO_KEEP = 8;

    private final EventLoop loop;
    private final long idleNanos;
    private final BooleanSupplier isShortHere;
    private final BooleanSupplier tryRelease;
    private final Timer look;

    private boolean busy = true;
    private boolean isShort;
    private boolean peerIsShort;
    private boolean stopped;
    private long packets;
    private long countingSince;

    /**
     * @param idleRelease zero if the link is to stay busy
     * @param tryRelease returns false if something still waits to be sent
     */
    public SendLoad(EventLoop loop, Duration idleRelease, BooleanSupplier isShortHere, BooleanSupplier tryRelease) {
        this.loop = loop;
        this.isShortHere = isShortHere;
        this.tryRelease = tryRelease;
        idleNanos = idleRelease.toNanos();
        // With no timer to take it down again, the flag is never raised.
        isShort = idleNanos > 0 && isShortHere.getAsBoolean();
        look = new Timer(loop, this::look);
    }

    /** The link has been proved, and so may shrink. */
    public void start() {
        if (busy) {
            packets = 0;
            countingSince = loop.nanoTime();
            lookAfter(FIRST_LOOK_NANOS);
        }
    }

    public boolean isBusy() {
        return busy;
    }

    /** Whether this end was short of memory at the last look. The quota is the node's, and is not read for each packet. */
    boolean isShort() {
        return isShort;
    }

    void onPeerShortage(boolean isPeerShort) {
        peerIsShort = isPeerShort;
    }

    /** Counts a packet of frames, or a piece of one. */
    void onPacket() {
        packets++;
        if (busy) {
            return;
        }
        long now = loop.nanoTime();
        if (now - countingSince > SECOND_NANOS) {
            countingSince = now;
            packets = 1;
            isShort = isShortHere.getAsBoolean();
        }
        if (packets >= PACKETS_TO_GROW) {
            grow();
        }
    }

    void grow() {
        if (!busy) {
            busy = true;
            countingSince = loop.nanoTime();
            lookAfter(SECOND_NANOS);
        }
    }

    private void lookAfter(long nanos) {
        if (idleNanos > 0 && !stopped) {
            look.start(Math.min(nanos, idleNanos));
        }
    }

    private void look() {
        long now = loop.nanoTime();
        isShort = isShortHere.getAsBoolean();
        boolean wasQuiet = packets < PACKETS_TO_KEEP;
        packets = 0;
        if (!wasQuiet) {
            countingSince = now;
        } else if (isShort || peerIsShort || now - countingSince >= idleNanos) {
            busy = false;
            if (tryRelease.getAsBoolean()) {
                countingSince = now;
                return;
            }
            // The peer is not taking what waits, which may last.
            busy = true;
            look.start(SECOND_NANOS);
            return;
        }
        lookAfter(SECOND_NANOS);
    }

    public void stop() {
        stopped = true;
        look.cancel();
    }
}
