package io.farwire.nio.internal.runtime;

import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.config.parse.IpNetwork;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;

/** What the provider has been told to do. */
public record Options(Config config, List<IpNetwork> peers, ProviderLog log) {
    /** A write accepts only what it can post at once, so the peer's receive buffers are all the space that it has. */
    private static final int RDMA_BUFFER_BYTES = 8 * 1024;

    private static final int RDMA_CREDITS = 30;

    /** The program's bytes are never queued, but the markers that end a stream must always fit. */
    private static final int SEND_QUEUE_BYTES = 64 * 1024;

    /** A program's first connection may have to wait for a cold JVM at the other end. */
    private static final Duration UPGRADE_TIMEOUT = Duration.ofSeconds(5);

    private static final Duration SPIN_TIME = Duration.ofNanos(50_000);

    /**
     * Reads the system properties and the environment.
     *
     * @throws IllegalArgumentException with what to change
     */
    public static Options ofProcess() {
        return of(Settings.builder().build(), lookUp("peers"), ProviderLog.named(lookUp("log")));
    }

    public static Options of(Settings settings, String peers, ProviderLog log) {
        if (peers.isBlank()) {
            throw new IllegalArgumentException("Set FARWIRE_PEERS to the networks to upgrade, such as 10.1.0.0/16.");
        }
        // As with a socket, no pause ends a connection.
        Config config = ((Config) settings)
                .withDefault(AllSettings.IDLE_TIMEOUT, Duration.ZERO)
                .withDefault(AllSettings.RDMA_BUFFER_SIZE, RDMA_BUFFER_BYTES)
                .withDefault(AllSettings.RDMA_CREDITS, RDMA_CREDITS)
                .withDefault(AllSettings.UPGRADE_TIMEOUT, UPGRADE_TIMEOUT)
                .withDefault(AllSettings.SPIN_TIME, SPIN_TIME)
                .with(AllSettings.SEND_QUEUE, SEND_QUEUE_BYTES)
                .with(AllSettings.MAX_RETAINED, Long.MAX_VALUE);
        return new Options(
                config, Stream.of(peers.split(",")).map(IpNetwork::parse).toList(), log);
    }

    private static String lookUp(String name) {
        String variable = System.getenv("FARWIRE_" + name.toUpperCase(Locale.ROOT));
        String property = System.getProperty("farwire." + name, "");
        return property.isBlank() ? Objects.requireNonNullElse(variable, "") : property;
    }

    public boolean isPeer(InetAddress host) {
        return peers.stream().anyMatch(network -> network.contains(host));
    }

    public boolean allows(Transport transport) {
        return config.get(AllSettings.TRANSPORTS).contains(transport);
    }
}
