/**
 * SEND and receive on a queue pair: packing frames into packets, the credit for receive buffers, and the slots of the
 * send queue.
 *
 * <p>Only the link's loop may use it.
 */
package io.farwire.internal.transport.rdma.datapath;
