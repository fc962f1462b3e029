/**
 * Connects queue pairs: through the connection manager ({@code CmClient}, {@code CmServer}), or with addresses that
 * came over TCP ({@code RdmaUpgrade}).
 *
 * <p>Each attempt belongs to one loop, and its blocking calls go to workers.
 */
package io.farwire.internal.transport.rdma.connect;
