package io.farwire.internal.transport.rdma.device.verbs;

import static io.farwire.internal.transport.rdma.device.QueuePair.MAX_STAGED;

import io.farwire.verbs.SendList;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The lists in which the queue pairs of one completion queue stage their sends. A list takes 20 KiB, and is needed only from a first
 * request until its post, so there are only as many as were ever in use at once. One thread at a time may claim them, and any may release one.
 */
final class SendLists {
    /** The size of a request. */
    record Layout(int gather, int inlineBytes) {}

    static final class Entry {
        final SendList list;
        private final AtomicBoolean claimed = new AtomicBoolean();

        private Entry(Layout layout) {
            list = new SendList(MAX_STAGED, layout.gather, layout.inlineBytes);
        }

        boolean tryClaim() {
            if (claimed.getAcquire()) {
                return false;
            }
            claimed.setPlain(true);
            return true;
        }

        void release() {
            claimed.setRelease(false);
        }
    }

    private final Layout layout;
    private final Entry first;
    private final List<Entry> entries = new ArrayList<>();
    private int next;

    SendLists(Layout layout) {
        this.layout = layout;
        first = new Entry(layout);
        entries.add(first);
    }

    /** The one that a new queue pair tries first. Any thread. */
    Entry first() {
        return first;
    }

    Entry claimAny() {
        for (int tries = entries.size(); tries > 0; tries--) {
            next = (next + 1) % entries.size();
            if (entries.get(next).tryClaim()) {
                return entries.get(next);
            }
        }
        Entry added = new Entry(layout);
        entries.add(added);
        added.tryClaim();
        return added;
    }
}
