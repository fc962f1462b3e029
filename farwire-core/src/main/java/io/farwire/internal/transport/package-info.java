/**
 * What a transport has to be: a {@code Link} that carries frames, and a {@code Bootstrap} or an {@code Upgrade} that
 * makes links.
 *
 * <p>One loop owns each link. This package and its subpackages may import only {@code wire} and {@code runtime}.
 */
package io.farwire.internal.transport;
