/** The same programs with and without the NIO provider. */
@NullMarked
package io.farwire.benchmarks.nio;

import org.jspecify.annotations.NullMarked;
