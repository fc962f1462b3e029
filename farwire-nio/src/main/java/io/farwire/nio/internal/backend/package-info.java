/**
 * Where a connected channel's bytes go: its TCP socket, or a side connection on shared memory or RDMA. It may import
 * {@code selector} and {@code runtime}.
 */
package io.farwire.nio.internal.backend;
