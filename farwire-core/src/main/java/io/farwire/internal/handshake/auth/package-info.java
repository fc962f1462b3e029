/**
 * The key exchanges by which two ends prove who they are, and come to share a secret: Noise for a shared key, and TLS for certificates.
 *
 * <p>An exchange is slow and reads files, so workers run it. It may import {@code transport} and what lies below that.
 */
package io.farwire.internal.handshake.auth;
