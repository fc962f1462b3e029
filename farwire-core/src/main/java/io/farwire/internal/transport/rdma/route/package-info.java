/**
 * Chooses the card, port and GID at each end of an RDMA connection. All but {@code Machine.of} is pure.
 *
 * {@snippet :
 * // Both ends, on a worker:
 * Candidates mine = Candidates.of(Machine.of(fabric), config, tcpLocalAddress);
 * byte[] offer = mine.offer();       // The client sends this.
 * Path path = mine.choose(offer);    // The server picks a pair, and sends path.answer().
 * Path path = mine.accept(answer);   // The client learns the pair.
 * }
 *
 * <p>Offers and answers are read from a buffer's position and delimit themselves, so a note may carry more.
 */
package io.farwire.internal.transport.rdma.route;
