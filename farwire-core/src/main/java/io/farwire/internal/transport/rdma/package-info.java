/**
 * Links over RDMA. From the top, the subpackages are {@code connect}, {@code link}, {@code rma}, {@code datapath},
 * {@code memory}, {@code route} and {@code device}, and each may import only those after it.
 *
 * <p>One loop owns each link. Calls that can block, such as registering memory or connecting a queue pair, run on
 * workers. {@code docs/transport-rdma.md} has the packets and the reasons.
 */
package io.farwire.internal.transport.rdma;
