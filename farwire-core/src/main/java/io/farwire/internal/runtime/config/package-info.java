/**
 * The settings, as one small record for each package that has some. Only this package and {@code parse} know their
 * names.
 *
 * <p>Everything that is built here is immutable. It may import only {@code runtime}.
 */
package io.farwire.internal.runtime.config;
