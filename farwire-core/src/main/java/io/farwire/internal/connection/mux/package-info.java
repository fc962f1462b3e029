/**
 * A connection's lanes. Each end opens its own: an {@code OutgoingLane} sends messages and requests and receives their replies, and the
 * peer's {@code IncomingLane} does the reverse.
 *
 * <p>It may import {@code receive}, {@code rpc}, {@code send}, {@code lane} and what lies below that. Only a connection's loop may use what does
 * not say otherwise.
 */
package io.farwire.internal.connection.mux;
