package io.farwire.internal.runtime.loop;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** What the transports keep for one loop, by its type. */
final class LoopLocals {
    private final Map<Class<?>, Object> byType = new LinkedHashMap<>();

    <T> T get(Class<T> type, Supplier<T> factory) {
        // Not computeIfAbsent, since a factory may ask for another local.
        Object local = byType.get(type);
        if (local == null) {
            local = factory.get();
            byType.put(type, local);
        }
        return type.cast(local);
    }

    /** Closes the last first. */
    void close() {
        for (Object local : List.copyOf(byType.values()).reversed()) {
            try {
                if (local instanceof AutoCloseable resource) {
                    resource.close();
                }
            } catch (Throwable failure) {
                EventLoop.report(failure);
            }
        }
    }
}
