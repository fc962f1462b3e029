package io.farwire.nio.internal.runtime;

import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.spi.Adapters;
import io.farwire.spi.AddressRange;
import io.farwire.spi.SocketSettings;
import java.net.InetAddress;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;

/** What the provider has been told to do. */
public record Options(SocketSettings config, List<AddressRange> peers, ProviderLog log) {
    /** A write is posted at once if it can be, so the peer's receive buffers are its send buffer. */
    private static final String RDMA_BUFFER_SIZE = "8 KiB";

    private static final String RDMA_CREDITS = "30";

    /** What non-blocking writes may leave waiting for the link. */
    private static final String SEND_QUEUE = "64 KiB";

    /** A program's first connection may have to wait for a cold JVM at the other end. */
    private static final String UPGRADE_TIMEOUT = "5 s";

    private static final String SPIN_TIME = "50 us";

    /** Two for each core, which is how many selectors a server commonly runs, within the range of the setting. */
    private static final int LOOPS = Math.clamp(2L * Runtime.getRuntime().availableProcessors(), 4, 256);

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
        SocketSettings config = Adapters.socketSettings(settings)
                .withDefault("rdma.buffer-size", RDMA_BUFFER_SIZE)
                .withDefault("rdma.credits", RDMA_CREDITS)
                .withDefault("upgrade-timeout", UPGRADE_TIMEOUT)
                .withDefault("spin-time", SPIN_TIME)
                .withDefault("loops", String.valueOf(LOOPS))
                .with("send-queue", SEND_QUEUE);
        return new Options(
                config, Stream.of(peers.split(",")).map(Adapters::parseNetwork).toList(), log);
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
        return config.transports().contains(transport);
    }
}
