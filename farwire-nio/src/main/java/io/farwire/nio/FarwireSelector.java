package io.farwire.nio;

import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.config.Config;
import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.SelChImpl;
import sun.nio.ch.SelectionKeyImpl;
import sun.nio.ch.SelectorImpl;

/** A selector for this provider's channels and the JDK's. The keys and their sets are the JDK's own work. */
final class FarwireSelector extends SelectorImpl {
    private final ChannelPoller lookout;
    private final Map<SelectionKeyImpl, PollRegistration> posts = new ConcurrentHashMap<>();

    static AbstractSelector open(SelectorProvider provider, Config config) throws IOException {
        return new FarwireSelector(provider, config);
    }

    private FarwireSelector(SelectorProvider provider, Config config) throws IOException {
        super(provider);
        lookout = new ChannelPoller(config);
    }

    @Override
    protected void implRegister(SelectionKeyImpl key) {
        super.implRegister(key);
        PollRegistration post = lookout.watch(watchersOf(key.channel()), key);
        posts.put(key, post);
        if (!isOpen()) {
            post.watchers.remove(post);
        }
    }

    private static Registrations watchersOf(SelectableChannel channel) {
        if (channel instanceof Selectable ours) {
            return ours.watchers();
        }
        // The JDK keeps the descriptor open until the key has been deregistered.
        Registrations watchers = new Registrations();
        watchers.watch(KernelSocket.of(channel));
        return watchers;
    }

    @Override
    protected void setEventOps(SelectionKeyImpl key) {
        PollRegistration post = posts.get(key);
        if (post != null) {
            // So that of two threads that change the interest at once, the later one's value stands.
            synchronized (post) {
                post.want(((SelChImpl) key.channel()).translateInterestOps(key.nioInterestOps()));
            }
        }
    }

    @Override
    protected void implDereg(SelectionKeyImpl key) {
        PollRegistration post = posts.remove(key);
        if (post != null) {
            lookout.drop(post);
        }
    }

    @Override
    protected int doSelect(@Nullable Consumer<SelectionKey> action, long timeoutMillis) throws IOException {
        processDeregisterQueue();
        List<PollRegistration> found;
        try {
            begin(timeoutMillis != 0);
            found = lookout.await(
                    timeoutMillis < 0 ? Deadlines.FOREVER_NANOS : TimeUnit.MILLISECONDS.toNanos(timeoutMillis));
        } finally {
            end(timeoutMillis != 0);
        }
        processDeregisterQueue();
        int updated = 0;
        for (int i = 0; i < found.size(); i++) {
            PollRegistration post = found.get(i);
            if (!post.isAbandoned()) {
                updated += processReadyEvents(post.found, (SelectionKeyImpl) post.key, action);
            }
        }
        return updated;
    }

    @Override
    public Selector wakeup() {
        lookout.wakeup();
        return this;
    }

    @Override
    protected void implClose() {
        posts.values().forEach(lookout::drop);
        posts.clear();
        lookout.close();
    }
}
