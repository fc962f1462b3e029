/**
 * Links over TCP and Unix sockets, on which two ends also meet.
 *
 * <p>One loop owns each socket. It may import {@code transport} and what lies below that.
 */
package io.farwire.internal.transport.tcp;
