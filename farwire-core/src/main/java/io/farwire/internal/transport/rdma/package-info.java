/**
 * The RDMA transport, written against {@link io.farwire.internal.card} alone.
 *
 * <p>A node has one {@code Plant}, a loop one {@code Station}, and a connection one {@code RdmaLink} on a {@code Rig}.
 * The data path is {@code Outbox}, {@code SendQueue}, {@code SharedQueue} and {@code Inbox}. The formats, and why the
 * flow control cannot stall, are in docs/transport-rdma.md.
 */
package io.farwire.internal.transport.rdma;
