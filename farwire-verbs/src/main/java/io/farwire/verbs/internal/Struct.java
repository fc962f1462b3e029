package io.farwire.verbs.internal;

import java.lang.foreign.Arena;

/** A C struct, by its name in the headers and its size on 64-bit Linux. */
public record Struct(String name, long size) {
    /** The address of a zeroed instance that lives as long as the arena. */
    public long allocate(Arena arena) {
        return allocate(arena, 1);
    }

    /** The address of a zeroed array that lives as long as the arena. */
    public long allocate(Arena arena, int count) {
        return arena.allocate(size * count, Long.BYTES).address();
    }
}
