package io.farwire.internal.wire;

import io.farwire.internal.runtime.failure.ProtocolViolation;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Things in flight, by {@link IdAllocator}. */
public final class IdMap<T> {
    private final IdAllocator ids = new IdAllocator();
    private final List<@Nullable T> items = new ArrayList<>();

    public long add(T item) {
        long id = ids.take();
        while (items.size() < ids.capacity()) {
            items.add(null);
        }
        items.set(IdAllocator.index(id), item);
        return id;
    }

    /** The item that a peer's frame names. */
    public T named(long id, String what) {
        if (!ids.isLive(id)) {
            throw new ProtocolViolation("a frame about " + what + " that does not exist");
        }
        return Objects.requireNonNull(items.get(IdAllocator.index(id)));
    }

    public void remove(long id) {
        ids.release(id);
        items.set(IdAllocator.index(id), null);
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
