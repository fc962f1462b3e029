/**
 * The bytes on the wire, as {@code docs/wire.md} lays them out, and the ids by which frames name what is in flight.
 *
 * <p>It has no thread of its own, and may import only {@code runtime}.
 */
package io.farwire.internal.wire;
