package io.farwire.internal.runtime.config;

import java.time.Duration;

/**
 * The settings of a handshake.
 *
 * @param outageLimit how long a connection may be without a path
 * @param trustsFabric whether it asks an authenticated peer to do without encryption
 */
public record HandshakeSettings(
        Duration connectTimeout,
        Duration upgradeTimeout,
        Duration outageLimit,
        Credentials credentials,
        boolean trustsFabric) {}
