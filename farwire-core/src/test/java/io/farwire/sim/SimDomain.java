package io.farwire.sim;

import io.farwire.internal.card.Capabilities;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.CompletionQueue;
import io.farwire.internal.card.Domain;
import io.farwire.internal.card.QueuePair;
import io.farwire.internal.card.Registration;
import io.farwire.internal.card.Rights;
import io.farwire.internal.card.Window;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;

/** A protection domain, and the keys that are alive in it. */
final class SimDomain extends Resource implements Domain {
    private static final int CHANGES_MEMORY = Rights.REMOTE_WRITE | Rights.REMOTE_ATOMIC;
    private static final Thread STRANGER = new Thread(() -> {});

    final SimCard card;
    /** By local key. */
    final Map<Integer, SimRegistration> registrations = new HashMap<>();
    /** By remote key. */
    final Map<Integer, Opening> openings = new HashMap<>();

    SimDomain(SimCard card) {
        super("domain", card.host, 0, card);
        this.card = card;
    }

    @Override
    public Registration register(MemorySegment range, int rights) {
        card.enter(Call.REGISTER);
        require(range.isNative() && range.scope().isAlive(), "cannot register heap memory, or freed memory");
        require(range.isAccessibleBy(STRANGER), "cannot register a confined arena's memory");
        require(range.byteSize() > 0, "cannot register an empty range");
        require(range.byteSize() <= card.capabilities().maxRegistrationBytes(), "cannot register so much at once");
        require(isBacked(rights, rights), "was asked for remote changes without LOCAL_WRITE");
        require((rights & Rights.BIND) == 0 || card.capabilities().windows(), "has no windows to bind");
        if (range.isReadOnly() && (rights & (Rights.LOCAL_WRITE | Rights.BIND)) != 0) {
            // The kernel pins for writing under either right.
            throw new CardException(CardException.EFAULT, "Read-only memory cannot be registered for writing.");
        }
        return new SimRegistration(this, range, rights, SimHost.wholePages(range.address(), range.byteSize()));
    }

    /** Whether memory that is registered with the second rights may be offered to a peer with the first. */
    static boolean isBacked(int remoteRights, int rights) {
        return (remoteRights & CHANGES_MEMORY) == 0 || (rights & Rights.LOCAL_WRITE) != 0;
    }

    @Override
    public Registration registerEverything() {
        card.enter(Call.REGISTER);
        require(card.capabilities().implicitPaging(), "has no implicit on-demand paging");
        return new SimRegistration(this, Request.MEMORY, Rights.LOCAL_READ, 0);
    }

    @Override
    public Window newWindow() {
        card.enter(Call.NEW_WINDOW);
        require(card.capabilities().windows(), "has no windows");
        return new SimWindow(this);
    }

    @Override
    public QueuePair newQueuePair(int port, CompletionQueue completions, QueuePair.Shape shape) {
        require(port == SimHost.PORT, "has no such port");
        require(!host.isIwarp(), "is iWARP, and needs the connection manager");
        return newQueuePair(completions, shape, null);
    }

    SimQueuePair newQueuePair(CompletionQueue completions, QueuePair.Shape shape, SimCmId id) {
        card.enter(Call.NEW_QUEUE_PAIR);
        var queue = (SimCompletionQueue) completions;
        Capabilities limits = card.capabilities();
        require(queue.card.equals(card), "was given another card's completion queue");
        require(
                Math.max(shape.sendDepth(), shape.receiveDepth()) <= limits.maxQueueDepth()
                        && shape.gather() <= limits.maxGather()
                        && shape.inlineBytes() <= limits.maxInlineBytes(),
                "was asked for a queue pair beyond the card's limits");
        return new SimQueuePair(this, queue, shape, id);
    }

    @Override
    void destroy() {}
}
