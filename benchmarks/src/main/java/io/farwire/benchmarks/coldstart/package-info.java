/** What a fresh JVM pays before its first reply, and before it reaches full speed. */
@NullMarked
package io.farwire.benchmarks.coldstart;

import org.jspecify.annotations.NullMarked;
