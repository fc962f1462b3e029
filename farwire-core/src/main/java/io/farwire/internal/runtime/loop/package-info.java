/**
 * The event loop: tasks from other threads, polling, timers, and work that is deferred to the end of an iteration.
 *
 * <p>One thread at a time owns a loop. Like all of {@code runtime}, it knows nothing of connections.
 */
package io.farwire.internal.runtime.loop;
