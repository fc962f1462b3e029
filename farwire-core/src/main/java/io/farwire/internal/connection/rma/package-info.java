/**
 * Remote memory access: regions, the grants that open them to one peer, and READ, WRITE and atomic operations on a
 * peer's.
 *
 * <p>Any thread may start an operation, and the loop does the rest. It may import {@code send}, {@code lane} and what
 * lies below that.
 */
package io.farwire.internal.connection.rma;
