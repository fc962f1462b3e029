/**
 * From a bootstrap link to an agreed transport: the hello, the proof of a shared key, the greeting and the upgrade.
 *
 * <p>A handshake runs on the loop that its connection will have. It may import {@code connection} and what lies below
 * that.
 */
package io.farwire.internal.handshake;
