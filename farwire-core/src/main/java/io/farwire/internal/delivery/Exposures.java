package io.farwire.internal.delivery;

import io.farwire.FarwireException;
import io.farwire.internal.delivery.path.RemoteKeys;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.wire.Frames;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Keeps a memory window for each exposed range on each card, and tells the peer each key on the path that it is for. */
final class Exposures {
    /** One range on one card, or a part of one that is too long for a window. */
    final class Window implements RemoteWindow {
        private @Nullable Exposure exposure;
        private @Nullable Path path;
        private boolean isOpen;
        private int handle;
        private int part;
        private int parts;
        /** The next part, until that has been given to the card. */
        private @Nullable Window next;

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
            return exposure().offset() + part * LARGEST_WINDOW_BYTES;
        }

        @Override
        public long length() {
            long rest = exposure().length() - part * LARGEST_WINDOW_BYTES;
            return parts == 1 ? rest : Math.min(rest, LARGEST_WINDOW_BYTES);
        }

        @Override
        public int rights() {
            return exposure().rights();
        }

        @Override
        public Purpose purpose() {
            return exposure().purpose();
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
            Path tried = path();
            boolean isWhole = parts == 1;
            Exposure refused = remove(this);
            // A card that is failing is no reason to refuse, since the range will outlive it.
            if (refused.state == Exposure.State.OPENING
                    && isWhole
                    && refused.purpose() != Purpose.GRANT
                    && failure.code() != FarwireException.Code.LINK_FAILED) {
                forget(refused);
                refused.refused();
            } else {
                settle(refused, tried);
            }
        }

        @Override
        public void withdrawn() {
            Path ended = path();
            settle(remove(this), ended);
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
        if (cards.isEmpty() || !open(exposure, firstCard())) {
            settle(exposure, null);
        }
    }

    private Path firstCard() {
        Path current = sender.current();
        return current != null && current.isCard() ? current : cards.getFirst();
    }

    /** As {@link RemoteMemory#canOffer}. */
    boolean canOffer(Memory memory, long length) {
        return !cards.isEmpty() && firstCard().card().canBind(memory, length);
    }

    /** Returns false if this card is not asked. It may answer for a part at once, so all are listed before the first is given to it. */
    private boolean open(Exposure exposure, Path path) {
        RemoteAccess card = path.card();
        long parts = card.hasWindows() ? Math.ceilDiv(exposure.length(), RemoteWindow.LARGEST_WINDOW_BYTES) : 1;
        if (parts > RemoteKeys.MOST_PARTS
                || (exposure.purpose() == RemoteWindow.Purpose.MESSAGE
                        && !card.canBind(exposure.memory(), exposure.length()))) {
            return false;
        }
        Window first = null;
        for (int part = (int) parts - 1; part >= 0; part--) {
            Window window = spare.isEmpty() ? new Window() : spare.pop();
            window.exposure = exposure;
            window.path = path;
            window.isOpen = false;
            window.part = part;
            window.parts = (int) parts;
            window.next = first;
            exposure.windows.add(window);
            first = window;
        }
        for (Window window = first, next; window != null; window = next) {
            next = window.next;
            card.expose(window);
        }
        return true;
    }

    private void onExposed(Window window, long address, int key) {
        Exposure exposure = window.exposure();
        Path path = window.path();
        if (exposure.state == Exposure.State.WITHDRAWING) {
            close(window);
            return;
        }
        path.onWindowChange();
        path.send(Frames.KEY, 3, exposure.id(), address, RemoteKeys.encode(key, window.part, window.parts));
        settle(exposure, path);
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
        settle(exposure, null);
    }

    private void close(Window window) {
        Path path = window.path();
        path.onWindowChange();
        path.card().withdraw(window);
        flushSoon.run();
    }

    /** Reports what an exposure was waiting for, if none of its windows is pending. */
    private void settle(Exposure exposure, @Nullable Path answered) {
        if (exposure.state == Exposure.State.OPENING && areAllOpen(exposure.windows)) {
            opened(exposure, answered);
        } else if (exposure.state == Exposure.State.WITHDRAWING
                && exposure.windows.isEmpty()
                && !exposure.equals(withdrawing)) {
            forget(exposure);
            exposure.withdrawn();
        }
    }

    private static boolean areAllOpen(List<Window> windows) {
        for (int i = 0; i < windows.size(); i++) {
            if (!windows.get(i).isOpen) {
                return false;
            }
        }
        return true;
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
