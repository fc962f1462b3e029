/** Farwire beside its peers, in two processes, in alternating runs. */
@NullMarked
package io.farwire.benchmarks;

import org.jspecify.annotations.NullMarked;
