/**
 * The node: its listeners, its connects, its loops and their threads. It may import every other internal package, and
 * only {@code RealPlatform} names a transport.
 *
 * <p>Any thread calls in. Each listener, handshake and connection then lives on one loop.
 */
package io.farwire.internal.node;
