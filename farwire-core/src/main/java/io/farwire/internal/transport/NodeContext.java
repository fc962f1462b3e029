package io.farwire.internal.transport;

import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.memory.MemoryPool;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;

/**
 * What the transports of a node share. Any thread may use it.
 *
 * @param workers for calls that may block, which a loop must not make; it never rejects
 * @param random secure in production, and seeded in a simulation
 */
public record NodeContext(Config config, MemoryPool pool, Executor workers, RandomGenerator random) {}
