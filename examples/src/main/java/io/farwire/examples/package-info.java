/** Small programs on the messenger. Each takes an address to listen on, such as {@code localhost:0}. */
@NullMarked
package io.farwire.examples;

import org.jspecify.annotations.NullMarked;
