/** Blocking requests from many threads at once, beside a blocking socket, Netty and gRPC. */
@NullMarked
package io.farwire.benchmarks.threads;

import org.jspecify.annotations.NullMarked;
