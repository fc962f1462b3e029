package io.farwire.internal.link;

import io.farwire.internal.config.Config;
import io.farwire.internal.memory.Pool;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;

/**
 * What the transports of a node share. Any thread may use it.
 *
 * @param workers for calls that may block, which a loop must not make; it never rejects
 * @param random secure in production, and seeded in a simulation
 */
public record NodeContext(Config config, Pool pool, Executor workers, RandomGenerator random) {}
