/**
 * Finds out what a card can really do, by trying what it claims.
 *
 * <p>It blocks, so no loop may use it.
 */
package io.farwire.internal.transport.rdma.probe;
