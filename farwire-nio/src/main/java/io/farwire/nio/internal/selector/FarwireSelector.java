package io.farwire.nio.internal.selector;

import io.farwire.spi.IoLoop;
import io.farwire.spi.SocketSettings;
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
public final class FarwireSelector extends SelectorImpl {
    private final ChannelPoller poller;
    private final Map<SelectionKeyImpl, PollRegistration> all = new ConcurrentHashMap<>();

    public static AbstractSelector open(SelectorProvider provider, SocketSettings config) throws IOException {
        return new FarwireSelector(provider, config);
    }

    private FarwireSelector(SelectorProvider provider, SocketSettings config) throws IOException {
        super(provider);
        poller = new ChannelPoller(config);
    }

    @Override
    protected void implRegister(SelectionKeyImpl key) {
        super.implRegister(key);
        PollRegistration registration = poller.watch(registrationsOf(key.channel()), key);
        all.put(key, registration);
        if (!isOpen()) {
            registration.cancel();
        }
    }

    private static Registrations registrationsOf(SelectableChannel channel) {
        if (channel instanceof Selectable ours) {
            return ours.registrations();
        }
        // The JDK keeps the descriptor open until the key has been deregistered.
        Registrations registrations = new Registrations();
        registrations.watch(KernelSocket.of(channel));
        return registrations;
    }

    @Override
    protected void setEventOps(SelectionKeyImpl key) {
        PollRegistration registration = all.get(key);
        if (registration != null) {
            // So that of two threads that change the interest at once, the later one's value stands.
            synchronized (registration) {
                registration.want(((SelChImpl) key.channel()).translateInterestOps(key.nioInterestOps()));
            }
        }
    }

    @Override
    protected void implDereg(SelectionKeyImpl key) {
        PollRegistration registration = all.remove(key);
        if (registration != null) {
            registration.cancel();
        }
    }

    @Override
    protected int doSelect(@Nullable Consumer<SelectionKey> action, long timeoutMillis) throws IOException {
        processDeregisterQueue();
        List<PollRegistration> found;
        try {
            begin(timeoutMillis != 0);
            found = poller.await(
                    timeoutMillis < 0 ? IoLoop.FOREVER_NANOS : TimeUnit.MILLISECONDS.toNanos(timeoutMillis));
        } finally {
            end(timeoutMillis != 0);
        }
        processDeregisterQueue();
        int updated = 0;
        for (int i = 0; i < found.size(); i++) {
            PollRegistration registration = found.get(i);
            if (!registration.isAbandoned()) {
                updated += processReadyEvents(registration.found, (SelectionKeyImpl) registration.key, action);
            }
        }
        return updated;
    }

    @Override
    public Selector wakeup() {
        poller.wakeup();
        return this;
    }

    @Override
    protected void implClose() {
        all.values().forEach(PollRegistration::cancel);
        all.clear();
        poller.close();
    }
}
