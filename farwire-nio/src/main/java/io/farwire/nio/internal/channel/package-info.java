/**
 * The socket channels that the program sees, and their {@code socket()} views. It may import every other package of
 * the provider.
 */
package io.farwire.nio.internal.channel;
