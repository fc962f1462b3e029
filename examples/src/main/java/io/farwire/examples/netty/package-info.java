/** Netty, gRPC and Arrow Flight over Farwire. Each program is a server and its client, on loopback. */
@NullMarked
package io.farwire.examples.netty;

import org.jspecify.annotations.NullMarked;
