/**
 * How a thread waits for something that a loop does: futures, and queues of waiting threads.
 *
 * <p>Any thread may use it. It may import only {@code runtime}.
 */
package io.farwire.internal.runtime.blocking;
