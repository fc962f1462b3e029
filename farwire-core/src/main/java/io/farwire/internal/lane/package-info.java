/**
 * Order and back pressure. A lane carries payloads one way, in order, within a window of credit. {@code SendLane} is
 * its start, and {@code ReceiveLane} its end, which returns the credit. It does not know what a payload is for.
 *
 * <p>It may import its subpackages, {@code transport} and what lies below that. Only a connection's loop may use what
 * does not say otherwise.
 */
package io.farwire.internal.lane;
