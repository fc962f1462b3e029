package io.farwire.internal.card.verbs;

import io.farwire.internal.card.Card;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.CmChannel;
import io.farwire.internal.card.Fabric;
import io.farwire.internal.card.Port;
import io.farwire.internal.log.Log;
import io.farwire.verbs.Device;
import io.farwire.verbs.Verbs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The machine's real devices. Making one loads no library and opens nothing. */
public final class VerbsFabric implements Fabric {
    private final Map<String, VerbsCard> cards = new HashMap<>();
    /** Someone may still be watching a removed card's descriptor, so it stays open. */
    private final List<VerbsCard> removed = new ArrayList<>();

    private final HostFiles files = new HostFiles(Path.of("/"));
    private boolean closed;

    /** Loads the libraries and their drivers, which is tried only once in a process. It opens no device. */
    public static void prepare() {
        var _ = deviceNames();
    }

    @Override
    public Optional<String> whyUnavailable() {
        Optional<String> reason = Verbs.unavailableReason().or(this::whyNoneOpens);
        if (reason.isPresent() && Failures.isOutOfDescriptors()) {
            throw Failures.outOfDescriptors(null);
        }
        return reason;
    }

    private Optional<String> whyNoneOpens() {
        String reason = "its device has just been removed.";
        for (String name : deviceNames()) {
            try {
                if (openCard(name) == null) {
                    Failures.run(() -> Verbs.open(name).close());
                }
                return Optional.empty();
            } catch (CardException failure) {
                throwIfShortage(failure);
                reason = failure.getMessage();
            }
        }
        return Optional.of("RDMA is unavailable, because " + reason);
    }

    @Override
    public List<Port> ports() {
        List<Port> ports = new ArrayList<>();
        for (String name : deviceNames()) {
            try {
                ports.addAll(portsOf(name));
            } catch (CardException failure) {
                throwIfShortage(failure);
                Log.debug("Passing over " + name + ".", failure);
            }
        }
        return List.copyOf(ports);
    }

    /** A shortage passes, so it must not look as if the device were missing. */
    private static void throwIfShortage(CardException failure) {
        if (failure.isShortage()) {
            throw failure;
        }
    }

    /** A device is kept open only for a caller that reads its events, or it could hold up its own removal. */
    private List<Port> portsOf(String name) {
        VerbsCard card = openCard(name);
        if (card != null) {
            return card.ports(files);
        }
        return Failures.get(() -> {
            try (Device device = Verbs.open(name)) {
                return PortSurvey.of(device, files);
            }
        });
    }

    private static List<String> deviceNames() {
        try {
            return Failures.get(Verbs::deviceNames);
        } catch (CardException _) {
            return List.of(); // whyUnavailable() tells the cause.
        }
    }

    @Override
    public Card open(String device) {
        return card(device);
    }

    synchronized VerbsCard card(String device) {
        if (closed) {
            throw new CardException(CardException.EINVAL, "The node's RDMA devices have been closed.");
        }
        VerbsCard card = openCard(device);
        if (card == null) {
            card = Failures.get(() -> new VerbsCard(Verbs.open(device), files));
            cards.put(device, card);
        }
        return card;
    }

    private synchronized @Nullable VerbsCard openCard(String device) {
        VerbsCard card = cards.get(device);
        if (card != null && !card.isStillPresent()) {
            removed.add(card);
            cards.remove(device);
        }
        return cards.get(device);
    }

    @Override
    public CmChannel openChannel() {
        return Failures.get(() -> new VerbsCmChannel(this));
    }

    @Override
    public long lockedMemoryLimit() {
        return files.lockedMemoryLimit();
    }

    @Override
    public Map<String, Long> counters(String device, int port) {
        return files.counters(device, port);
    }

    @Override
    public synchronized void close() {
        closed = true;
        removed.addAll(cards.values());
        cards.clear();
        for (VerbsCard card : removed) {
            try {
                card.close();
            } catch (RuntimeException | Error failure) {
                Log.warn("Could not close " + card.name() + ".", failure);
            }
        }
        removed.clear();
    }
}
