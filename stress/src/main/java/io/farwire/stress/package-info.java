/** Races between two threads, for jcstress. Any outcome that is not listed is forbidden. */
@NullMarked
package io.farwire.stress;

import org.jspecify.annotations.NullMarked;
