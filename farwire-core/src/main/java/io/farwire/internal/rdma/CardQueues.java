package io.farwire.internal.rdma;

import io.farwire.internal.card.Capabilities;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Poller;
import java.util.ArrayList;
import java.util.List;

/** One loop's completion queues on one card. They grow with the links, and each closes with its last. */
final class CardQueues {
    private final EventLoop loop;
    private final SharedCard card;
    private final Capabilities capabilities;
    private final Runnable onEmpty;
    private final Poller.Watch events;
    private final List<SharedQueue> queues = new ArrayList<>();
    private boolean watching = true;

    CardQueues(EventLoop loop, SharedCard card, Runnable onEmpty) {
        this.loop = loop;
        this.card = card;
        this.onEmpty = onEmpty;
        capabilities = card.card.capabilities();
        events = loop.watchShared(card.card.eventDescriptor(), this::onEvents);
    }

    private void onEvents() {
        card.drainEvents();
        if (card.isGone()) {
            // A lost device's descriptors stay readable for ever.
            stopWatching();
            queues.forEach(SharedQueue::stop);
            closeIfFinished();
        }
    }

    SharedQueue reserve(int entries, Holds user) {
        SharedQueue queue;
        try {
            queue = withRoomFor(entries);
        } finally {
            closeIfFinished();
        }
        queue.reserve(entries);
        user.keep(queue.holds);
        user.atEnd(() -> {
            // Another thread frees a link only once the loop is closing, and the loop then drops its queues anyway.
            if (loop.inLoop() && queue.unreserve(entries) && queues.remove(queue)) {
                queue.close();
                closeIfFinished();
            }
        });
        return queue;
    }

    private SharedQueue withRoomFor(int entries) {
        int most = capabilities.maxCompletionEntries();
        long total = 0;
        for (SharedQueue queue : queues) {
            if (queue.hasRoom(entries)) {
                return queue;
            }
            total += queue.capacity();
        }
        if (capabilities.completionQueueResize()
                && !queues.isEmpty()
                && queues.getLast().grow(entries, most)) {
            return queues.getLast();
        }
        // Doubling the total keeps the queues few, and every hot one costs a poll in each turn.
        SharedQueue added = new SharedQueue(loop, card, (int) Math.min(most, Math.max(2L * entries, total)));
        queues.add(added);
        return added;
    }

    /** An idle card is still watched: a software device cannot be removed until its domain has been closed. */
    private void closeIfFinished() {
        if (queues.isEmpty() && card.isGone()) {
            close();
        }
    }

    private void stopWatching() {
        if (watching) {
            watching = false;
            events.close();
        }
    }

    void close() {
        stopWatching();
        queues.forEach(SharedQueue::close);
        queues.clear();
        onEmpty.run();
    }
}
