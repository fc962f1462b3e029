/**
 * A Netty transport. Give an event loop group {@link io.farwire.netty.FarwireIoHandler#newFactory()}, and bootstraps
 * {@link io.farwire.netty.FarwireSocketChannel} or {@link io.farwire.netty.FarwireServerSocketChannel}. Both ends of a
 * connection must run Farwire.
 */
package io.farwire.netty;
