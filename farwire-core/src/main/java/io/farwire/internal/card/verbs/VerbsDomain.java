package io.farwire.internal.card.verbs;

import io.farwire.internal.card.CardException;
import io.farwire.internal.card.CompletionQueue;
import io.farwire.internal.card.Domain;
import io.farwire.internal.card.QueuePair;
import io.farwire.internal.card.Registration;
import io.farwire.internal.card.Rights;
import io.farwire.internal.card.Window;
import io.farwire.verbs.Access;
import io.farwire.verbs.MemoryRegion;
import io.farwire.verbs.ProtectionDomain;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** A protection domain. */
final class VerbsDomain implements Domain {
    /** By their bits in {@link Rights}, so that binding a window makes no set. */
    private static final List<Set<Access>> ACCESS =
            IntStream.range(0, 2 * Rights.BIND).mapToObj(VerbsDomain::decode).toList();

    private final VerbsCard card;
    private final ProtectionDomain domain;
    private boolean closed;

    VerbsDomain(VerbsCard card, ProtectionDomain domain) {
        this.card = card;
        this.domain = domain;
    }

    static Set<Access> access(int rights) {
        return ACCESS.get(rights);
    }

    private static Set<Access> decode(int rights) {
        Set<Access> access = EnumSet.noneOf(Access.class);
        Map.of(
                        Rights.LOCAL_WRITE, Access.LOCAL_WRITE,
                        Rights.REMOTE_WRITE, Access.REMOTE_WRITE,
                        Rights.REMOTE_READ, Access.REMOTE_READ,
                        Rights.REMOTE_ATOMIC, Access.REMOTE_ATOMIC,
                        Rights.BIND, Access.MW_BIND)
                .forEach((bit, right) -> {
                    if ((rights & bit) != 0) {
                        access.add(right);
                    }
                });
        return Collections.unmodifiableSet(access);
    }

    @Override
    public Registration register(MemorySegment range, int rights) {
        if (range.isReadOnly() && (rights & Rights.LOCAL_WRITE) != 0) {
            throw new CardException(CardException.EFAULT, "Read-only memory cannot be registered for writing.");
        }
        return Failures.get(() -> new Region(domain.register(range, access(rights))));
    }

    @Override
    public Registration registerEverything() {
        return Failures.get(() -> new Region(domain.registerAddressSpace()));
    }

    @Override
    public Window newWindow() {
        return Failures.get(() -> new VerbsWindow(domain));
    }

    @Override
    public VerbsQueuePair newQueuePair(int port, CompletionQueue completions, QueuePair.Shape shape) {
        return Failures.get(() -> new VerbsQueuePair(domain, port, (VerbsCompletionQueue) completions, shape));
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            try {
                Failures.run(domain::close);
            } finally {
                card.userClosed();
            }
        }
    }

    record Region(MemoryRegion region) implements Registration {
        @Override
        public int localKey() {
            return region.localKey();
        }

        @Override
        public int remoteKey() {
            return region.remoteKey();
        }

        @Override
        public void close() {
            Failures.run(region::close);
        }
    }
}
