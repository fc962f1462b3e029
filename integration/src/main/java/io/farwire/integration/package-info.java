/** Starts other people's programs, with and without {@code farwire run}, for the tests here and for the benchmarks. */
@NullMarked
package io.farwire.integration;

import org.jspecify.annotations.NullMarked;
