package io.farwire.internal.runtime.config;

import java.time.Duration;
import java.util.List;

/**
 * The settings of a handshake.
 *
 * @param keys the shared keys, of which a peer must prove one if there are any
 */
public record HandshakeSettings(Duration connectTimeout, Duration upgradeTimeout, List<byte[]> keys) {}
