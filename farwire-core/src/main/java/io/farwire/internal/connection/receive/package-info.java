/**
 * The end of the message lane: the application's handler, or the queue that {@code receive} reads.
 *
 * <p>It may import {@code rpc}, {@code lane} and what lies below that. Only a connection's loop may use what does not
 * say otherwise.
 */
package io.farwire.internal.connection.receive;
