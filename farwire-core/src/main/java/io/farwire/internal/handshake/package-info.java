/**
 * From a bootstrap link to an agreed transport: the hello, the key exchange, the greeting and the upgrade.
 *
 * <p>A handshake runs on the loop that its connection will have. It may import {@code connection} and what lies below
 * that.
 */
package io.farwire.internal.handshake;
