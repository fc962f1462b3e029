package io.farwire.internal.handshake;

import io.farwire.Transport;
import io.farwire.internal.handshake.auth.KeyExchangeQueue;
import io.farwire.internal.runtime.config.HandshakeSettings;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.wire.Greeting;
import io.farwire.spi.TcpOptions;
import java.util.Map;
import java.util.random.RandomGenerator;

/**
 * What one end brings to a handshake.
 *
 * @param upgrades those that this process can try at all
 * @param tcp for dialling again
 * @param serverName for a client, the host as the application named it
 */
public record HandshakeOffer(
        HandshakeSettings settings,
        RandomGenerator random,
        KeyExchangeQueue keyExchanges,
        LinkContext context,
        Greeting greeting,
        Map<Transport, Upgrade> upgrades,
        Bootstrap tcp,
        ResumableConnections resumable,
        String serverName) {
    /** As {@link Greeting#withFailoverPort}. */
    public HandshakeOffer withFailoverPort(int port) {
        return new HandshakeOffer(
                settings,
                random,
                keyExchanges,
                context,
                greeting.withFailoverPort(port),
                upgrades,
                tcp,
                resumable,
                serverName);
    }

    /** A socket that replaces the first one gets these options too. */
    public HandshakeOffer withTcp(TcpOptions options) {
        return new HandshakeOffer(
                settings, random, keyExchanges, context, greeting, upgrades, tcp.with(options), resumable, serverName);
    }
}
