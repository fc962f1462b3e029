/** The Netty transport beside Netty's epoll transport, under the same handlers. */
@NullMarked
package io.farwire.benchmarks.netty;

import org.jspecify.annotations.NullMarked;
