/**
 * Protection domains, the memory regions that are registered in them, and the quotas on locked memory.
 *
 * <p>Any thread may use it.
 */
package io.farwire.internal.transport.rdma.memory;
