/**
 * The two ends of {@code farwire doctor --self-test}, which tries every operation on a real connection.
 *
 * <p>It uses the public API, and {@code connection} only to end a path.
 */
@NullMarked
package io.farwire.internal.selftest;

import org.jspecify.annotations.NullMarked;
