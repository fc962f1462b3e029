package io.farwire.internal.runtime.config;

import java.time.Duration;
import java.util.List;

/**
 * The settings of a handshake.
 *
 * @param outageLimit how long a connection may be without a path
 * @param keys the shared keys, of which a peer must prove one if there are any
 */
public record HandshakeSettings(
        Duration connectTimeout, Duration upgradeTimeout, Duration outageLimit, List<byte[]> keys) {}
