/**
 * Each form of send, turned into the cheapest thing that a lane takes.
 *
 * <p>Any thread may use it. It may import {@code lane} and what lies below that.
 */
package io.farwire.internal.connection.send;
