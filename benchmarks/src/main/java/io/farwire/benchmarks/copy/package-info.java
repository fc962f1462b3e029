/** {@code farwire send} beside rsync's daemon, both on loopback. */
@NullMarked
package io.farwire.benchmarks.copy;

import org.jspecify.annotations.NullMarked;
