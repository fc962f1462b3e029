/**
 * One connection, the same over every transport. {@code ConnectionAssembly} builds its parts, {@code
 * FarwireConnection} takes the application's calls, {@code FrameRouter} takes the link's frames, and {@code
 * Lifecycle} decides every close.
 *
 * <p>It may import its subpackages, {@code lane} and what lies below that. Only a connection's loop may use what does
 * not say otherwise.
 */
package io.farwire.internal.connection;
