/**
 * Native memory: the pool, its reference-counted blocks, the node's budget, and the detection of leaks.
 *
 * <p>Any thread may use it. It may import only {@code runtime}.
 */
package io.farwire.internal.runtime.memory;
