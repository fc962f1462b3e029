/**
 * One-sided work on a queue pair: READ, WRITE and atomic operations, and the memory windows that open a range to the
 * peer.
 *
 * <p>Only the link's loop may use it.
 */
package io.farwire.internal.transport.rdma.rma;
