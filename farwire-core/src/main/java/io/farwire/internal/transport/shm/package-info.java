/**
 * Links over a pair of rings in shared memory.
 *
 * <p>One loop owns each link. It may import {@code transport} and what lies below that.
 */
package io.farwire.internal.transport.shm;
