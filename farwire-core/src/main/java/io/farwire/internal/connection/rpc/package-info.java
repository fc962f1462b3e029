/**
 * Requests and replies: their ids, their limits and their timeouts.
 *
 * <p>Any thread may make a request or reply, and the loop does the rest. It may import {@code send}, {@code lane} and
 * what lies below that.
 */
package io.farwire.internal.connection.rpc;
