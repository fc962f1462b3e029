package io.farwire.internal.transport.rdma.link;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Poller;
import java.util.ArrayList;
import java.util.List;

/** One loop's completion queues on one card. More are added as links come, and each closes with its last. */
final class CompletionQueuePool {
    private final EventLoop loop;
    private final OpenDevice card;

    private final Runnable onEmpty;
    private final Poller.Watch events;
    private final List<CompletionPoller> queues = new ArrayList<>();
    private boolean watching = true;

    CompletionQueuePool(EventLoop loop, OpenDevice card, Runnable onEmpty) {
        this.loop = loop;
        this.card = card;
        this.onEmpty = onEmpty;

        events = loop.watchShared(card.eventDescriptor(), this::onEvents);
    }

    private void onEvents() {
        card.drainEvents();
        if (card.isGone()) {
            // A lost device's descriptors stay readable for ever.
            stopWatching();
            queues.forEach(CompletionPoller::stop);
            closeIfFinished();
        }
    }

    CompletionPoller reserve(int entries, RefCountedScope user) {
        CompletionPoller queue;
        try {
            queue = withSpaceFor(entries);
        } finally {
            closeIfFinished();
        }
        queue.reserve(entries);
        queue.keepFor(user);
        // A loop that refuses the task has dropped its queues.
        user.onRelease(() -> loop.submit(() -> {
            if (queue.unreserve(entries) && queues.remove(queue)) {
                queue.close();
                closeIfFinished();
            }
        }));
        return queue;
    }

    private CompletionPoller withSpaceFor(int entries) {
        long total = 0;
        for (CompletionPoller queue : queues) {
            if (queue.hasSpace(entries)) {
                return queue;
            }
            total += queue.capacity();
        }

        // Doubling the total keeps the queues few, and every hot one costs a poll in each iteration.
        CompletionPoller added = new CompletionPoller(loop, card, card.completionQueueSize(2 * entries, total));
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
        queues.forEach(CompletionPoller::close);
        queues.clear();
        onEmpty.run();
    }
}
