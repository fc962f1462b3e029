/** What a node pays for many connections. */
@NullMarked
package io.farwire.benchmarks.scale;

import org.jspecify.annotations.NullMarked;
