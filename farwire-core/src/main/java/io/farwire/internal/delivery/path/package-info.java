/**
 * What one path keeps: the peer's keys on it, and copies of the frames that it may have to send again.
 *
 * <p>Only a path's loop may use it. It may import {@code transport} and what lies below that.
 */
package io.farwire.internal.delivery.path;
