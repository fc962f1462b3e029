package io.farwire.internal.runtime.config;

import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.spi.SocketSettings;
import java.time.Duration;
import java.util.Set;

/** The settings of an adapter. */
public record SocketConfig(Config settings) implements SocketSettings {
    public static SocketSettings of(Config given) {
        return new SocketConfig(given.withDefault(AllSettings.SEND_QUEUE, SEND_QUEUE_BYTES)
                .withDefault(AllSettings.IDLE_TIMEOUT, Duration.ZERO)
                .with(AllSettings.MAX_RETAINED, Long.MAX_VALUE));
    }

    @Override
    public SocketSettings with(String name, String value) {
        return new SocketConfig(settings.with(ConfigBuilder.read(name, value), true));
    }

    @Override
    public SocketSettings withDefault(String name, String value) {
        return new SocketConfig(settings.with(ConfigBuilder.read(name, value), false));
    }

    @Override
    public SocketSettings withoutCloseTimeout() {
        return new SocketConfig(settings.with(AllSettings.CLOSE_TIMEOUT, Deadlines.FOREVER));
    }

    @Override
    public Set<Transport> transports() {
        return settings.get(AllSettings.TRANSPORTS);
    }

    @Override
    public boolean nativeCalls() {
        return settings.get(AllSettings.NATIVE);
    }

    @Override
    public WaitPolicy waitPolicy() {
        return settings.get(AllSettings.WAIT);
    }

    @Override
    public Duration spinTime() {
        return settings.get(AllSettings.SPIN_TIME);
    }

    @Override
    public Duration connectTimeout() {
        return settings.get(AllSettings.CONNECT_TIMEOUT);
    }

    @Override
    public Duration upgradeTimeout() {
        return settings.get(AllSettings.UPGRADE_TIMEOUT);
    }

    @Override
    public Duration closeTimeout() {
        return settings.get(AllSettings.CLOSE_TIMEOUT);
    }

    @Override
    public int maxHandshakes() {
        return settings.get(AllSettings.MAX_HANDSHAKES);
    }

    @Override
    public int receiveWindow() {
        return settings.get(AllSettings.RECEIVE_WINDOW);
    }
}
