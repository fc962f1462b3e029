package io.farwire.internal.delivery;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.wire.Frames;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Keeps a memory window for each exposed range on each card, and tells the peer each key on the path that it is for. */
final class Exposures {
    /** One range on one card. */
    final class Window implements RemoteWindow {
        private @Nullable Exposure exposure;
        private @Nullable Path path;
        private boolean isOpen;
        private int handle;

        private Exposure exposure() {
            return Objects.requireNonNull(exposure);
        }

        private Path path() {
            return Objects.requireNonNull(path);
        }

        @Override
        public Memory memory() {
            return exposure().memory();
        }

        @Override
        public long offset() {
            return exposure().offset();
        }

        @Override
        public long length() {
            return exposure().length();
        }

        @Override
        public int rights() {
            return exposure().rights();
        }

        @Override
        public int handle() {
            return handle;
        }

        @Override
        public void exposed(long address, int key, int linkHandle) {
            isOpen = true;
            handle = linkHandle;
            try {
                onExposed(this, address, key);
            } catch (RuntimeException | Error thrown) {
                owner.crash(thrown);
            }
        }

        @Override
        public void refused(FarwireException failure) {
            Exposure refused = remove(this);
            // A card that is failing is no reason to refuse, since the range will outlive it.
            if (refused.state == Exposure.State.OPENING && failure.code() != FarwireException.Code.LINK_FAILED) {
                forget(refused);
                refused.refused(failure);
            } else {
                settle(refused);
            }
        }

        @Override
        public void withdrawn() {
            settle(remove(this));
        }
    }

    private final List<Path> cards;
    private final SequencedSender sender;
    private final Delivery.Owner owner;
    private final Runnable flushSoon;
    private final List<Exposure> all = new ArrayList<>(0);
    private final ArrayDeque<Window> spare = new ArrayDeque<>(0);

    /** The one whose windows are being withdrawn, and which must not be reported before the last has been. */
    private @Nullable Exposure withdrawing;

    /** @param cards the paths with a card, as they are at any time */
    Exposures(List<Path> cards, SequencedSender sender, Delivery.Owner owner, Runnable flushSoon) {
        this.cards = cards;
        this.sender = sender;
        this.owner = owner;
        this.flushSoon = flushSoon;
    }

    /** The first card decides the outcome. If it has the frames too, the key is ahead of whatever describes the range. */
    void expose(Exposure exposure) {
        exposure.state = Exposure.State.OPENING;
        exposure.index = all.size();
        all.add(exposure);
        Path current = sender.current();
        if (cards.isEmpty()) {
            settle(exposure);
        } else {
            open(exposure, current != null && current.isCard() ? current : cards.getFirst());
        }
    }

    private void open(Exposure exposure, Path path) {
        Window window = spare.isEmpty() ? new Window() : spare.pop();
        window.exposure = exposure;
        window.path = path;
        window.isOpen = false;
        exposure.windows.add(window);
        path.card().expose(window);
    }

    private void onExposed(Window window, long address, int key) {
        Exposure exposure = window.exposure();
        Path path = window.path();
        if (exposure.state == Exposure.State.WITHDRAWING) {
            close(window);
            return;
        }
        path.onWindowChange();
        path.send(Frames.KEY, 3, exposure.id(), address, Integer.toUnsignedLong(key));
        if (exposure.state == Exposure.State.OPENING) {
            opened(exposure, path);
        }
    }

    private void opened(Exposure exposure, @Nullable Path done) {
        exposure.state = Exposure.State.OPEN;
        for (int i = 0; i < cards.size(); i++) {
            if (!cards.get(i).equals(done)) {
                open(exposure, cards.get(i));
            }
        }
        exposure.opened();
    }

    void withdraw(Exposure exposure) {
        exposure.state = Exposure.State.WITHDRAWING;
        withdrawing = exposure;
        try {
            for (int i = exposure.windows.size() - 1; i >= 0; i--) {
                Window window = exposure.windows.get(i);
                if (window.isOpen) {
                    close(window);
                }
            }
        } finally {
            withdrawing = null;
        }
        settle(exposure);
    }

    private void close(Window window) {
        Path path = window.path();
        path.onWindowChange();
        path.card().withdraw(window);
        flushSoon.run();
    }

    /** Reports what an exposure was waiting for, if it has no window left. */
    private void settle(Exposure exposure) {
        if (!exposure.windows.isEmpty() || exposure.equals(withdrawing)) {
            return;
        }
        if (exposure.state == Exposure.State.OPENING) {
            opened(exposure, null);
        } else if (exposure.state == Exposure.State.WITHDRAWING) {
            forget(exposure);
            exposure.withdrawn();
        }
    }

    private Exposure remove(Window window) {
        Exposure exposure = window.exposure();
        exposure.windows.remove(window);
        window.exposure = null;
        window.path = null;
        spare.push(window);
        return exposure;
    }

    private void forget(Exposure exposure) {
        Exposure last = all.removeLast();
        if (!last.equals(exposure)) {
            all.set(exposure.index, last);
            last.index = exposure.index;
        }
    }

    void onCardAdded(Path path) {
        for (Exposure exposure : all) {
            if (exposure.state == Exposure.State.OPEN) {
                open(exposure, path);
            }
        }
    }

    /** Its windows have ended with its queue pair. */
    void onCardClosed(Path path) {
        List<Window> ended = all.stream()
                .flatMap(exposure -> exposure.windows.stream())
                .filter(window -> path.equals(window.path))
                .toList();
        ended.forEach(Window::withdrawn);
    }

    /** Every link has been closed. The owners end their exposures themselves. */
    void close() {
        all.forEach(exposure -> exposure.windows.clear());
        all.clear();
    }
}
