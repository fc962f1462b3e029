package io.farwire.internal.line;

import io.farwire.internal.wire.Violation;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Things in flight, by {@link Ids}. */
public final class Table<T> {
    private final Ids ids = new Ids();
    private final List<@Nullable T> items = new ArrayList<>();

    public long add(T item) {
        long id = ids.take();
        while (items.size() < ids.capacity()) {
            items.add(null);
        }
        items.set(Ids.index(id), item);
        return id;
    }

    /** The item that a peer's frame names. */
    public T named(long id, String what) {
        if (!ids.isLive(id)) {
            throw new Violation("a frame about " + what + " that does not exist");
        }
        return Objects.requireNonNull(items.get(Ids.index(id)));
    }

    public void remove(long id) {
        ids.release(id);
        items.set(Ids.index(id), null);
    }

    public int size() {
        return ids.size();
    }

    public long oldestNanos(long now) {
        return ids.oldestNanos(now);
    }

    /** A copy, so that the caller may remove as it goes. */
    public List<T> all() {
        List<T> all = new ArrayList<>();
        for (T item : items) {
            if (item != null) {
                all.add(item);
            }
        }
        return all;
    }
}
