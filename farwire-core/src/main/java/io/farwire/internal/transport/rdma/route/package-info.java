/**
 * Chooses the card, port and GID at each end of an RDMA connection. All but {@code HostPorts.of} is pure.
 *
 * {@snippet :
 * // Both ends, on a worker:
 * Candidates mine = Candidates.of(HostPorts.of(fabric), settings, tcpLocalAddress, loopNode);
 * byte[] offer = mine.offer();                  // The listener sends this.
 * List<AddressPair> pairs = mine.pairs(offer);  // The client picks one, and sends its answer().
 * AddressPair pair = mine.accept(answer);       // The listener learns the pair.
 * }
 *
 * <p>Offers and answers are read from a buffer's position and delimit themselves, so a note may carry more.
 */
package io.farwire.internal.transport.rdma.route;
