/**
 * Queues, pools, reference counts and threads that know nothing of loops.
 *
 * <p>Any thread may use it. It may import only {@code runtime}.
 */
package io.farwire.internal.runtime.concurrent;
