/**
 * Payloads that do not fit one frame: pieces, slots in the peer's arena, and rendezvous.
 *
 * <p>It may import {@code flow}, {@code transport} and what lies below that. Only a connection's loop may use what
 * does not say otherwise.
 */
package io.farwire.internal.lane.bulk;
