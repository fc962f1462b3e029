/**
 * Encrypts and authenticates everything that a path carries, with a key for each path and direction.
 *
 * <p>Only a path's loop may use what does not say otherwise. It may import {@code transport} and what lies below that.
 */
package io.farwire.internal.delivery.encryption;
