/**
 * A link on one queue pair, and what links share: a node's open devices, and a loop's completion queues.
 *
 * <p>One loop owns each link and each completion queue. Any thread may use a device.
 */
package io.farwire.internal.transport.rdma.link;
