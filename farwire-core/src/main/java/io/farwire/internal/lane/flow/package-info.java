/**
 * What all the parts of a connection use to get frames onto the link: credit, control frames, and the scheduling of
 * their work.
 *
 * <p>It may import {@code transport} and what lies below that. Only a connection's loop may use what does not say
 * otherwise.
 */
package io.farwire.internal.lane.flow;
