package io.farwire.internal.runtime.config;

import io.farwire.Settings;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.config.parse.Environment;
import io.farwire.internal.runtime.config.parse.GivenValue;
import io.farwire.internal.runtime.config.parse.Setting;
import io.farwire.internal.runtime.config.parse.SettingNames;
import io.farwire.internal.runtime.config.parse.SharedKeys;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.ThreadFactory;

/** The values of all settings. */
public final class Config implements Settings {
    private final Map<Setting<?>, GivenValue<?>> values;
    private final Credentials credentials;
    private final Optional<ThreadFactory> threadFactory;

    Config(Map<Setting<?>, GivenValue<?>> values, Credentials credentials) {
        this(values, credentials, Optional.empty());
    }

    Config(Map<Setting<?>, GivenValue<?>> values, Credentials credentials, Optional<ThreadFactory> threadFactory) {
        this.threadFactory = threadFactory;
        this.values = Map.copyOf(values);
        this.credentials = credentials;
    }

    /** The defaults, whatever the environment says. */
    public static Config defaults() {
        return new Config(Map.of(), Credentials.NONE);
    }

    /** Settings are opaque to their users, so only the builder's own can be read. */
    public static Config of(Settings settings) {
        if (settings instanceof Config config) {
            return config;
        }
        throw new IllegalArgumentException("Settings must come from Settings.builder().");
    }

    /** A builder over this process's system properties and environment. */
    public static Settings.Builder builder() {
        return new ConfigBuilder(Environment::ofProcess);
    }

    /** This process's system properties and variables that start like a setting, but are none. */
    public static List<String> ignoredNames() {
        return Environment.ofProcess().ignored();
    }

    @SuppressWarnings("unchecked") // Each value is filed under its own key.
    public <T> T get(Setting<T> key) {
        GivenValue<T> value = (GivenValue<T>) values.get(key);
        return value == null ? key.defaultValue() : value.value();
    }

    @Override
    public String get(String name) {
        return text(SettingNames.require(name, "Settings.get"));
    }

    private <T> String text(Setting<T> key) {
        return key.form().write(get(key));
    }

    public Optional<ThreadFactory> threadFactory() {
        return threadFactory;
    }

    public NodeSettings node() {
        return new NodeSettings(
                get(AllSettings.LOOPS),
                get(AllSettings.BIND_LOOPS),
                get(AllSettings.WAIT),
                get(AllSettings.SPIN_TIME),
                get(AllSettings.TRANSPORTS),
                get(AllSettings.NATIVE),
                get(AllSettings.POOL_IDLE),
                get(AllSettings.MAX_MEMORY),
                get(AllSettings.MAX_CONNECTIONS),
                get(AllSettings.MAX_HANDSHAKES));
    }

    public HandshakeSettings handshake() {
        // With no idle-timeout a peer may pause for ever, but the wait for a path still ends.
        Duration idleTimeout =
                (get(AllSettings.IDLE_TIMEOUT).isZero() ? defaults() : this).get(AllSettings.IDLE_TIMEOUT);
        return new HandshakeSettings(
                get(AllSettings.CONNECT_TIMEOUT),
                get(AllSettings.UPGRADE_TIMEOUT),
                idleTimeout,
                credentials,
                get(AllSettings.TRUSTED_FABRIC));
    }

    public ConnectionSettings connection() {
        return new ConnectionSettings(
                get(AllSettings.IDLE_TIMEOUT),
                get(AllSettings.CLOSE_TIMEOUT),
                get(AllSettings.REVOKE_TIMEOUT),
                get(AllSettings.MAX_REQUESTS),
                get(AllSettings.MAX_OPERATIONS),
                get(AllSettings.MAX_GRANTS));
    }

    public LaneSettings lane() {
        return new LaneSettings(
                get(AllSettings.MAX_MESSAGE),
                get(AllSettings.LARGE_MESSAGE),
                get(AllSettings.RECEIVE_WINDOW),
                get(AllSettings.SEND_QUEUE),
                get(AllSettings.MAX_RETAINED),
                get(AllSettings.RDMA_SLOT_ARENA),
                get(AllSettings.RDMA_SLOTS));
    }

    public QueuePairSettings queuePair() {
        return new QueuePairSettings(
                get(AllSettings.RDMA_BUFFER_SIZE),
                get(AllSettings.RDMA_CREDITS),
                get(AllSettings.RDMA_SEND_QUEUE_DEPTH),
                get(AllSettings.RDMA_READ_DEPTH),
                get(AllSettings.RDMA_GATHER_LENGTH),
                get(AllSettings.RDMA_INLINE_SIZE),
                get(AllSettings.RDMA_MAX_TRANSFER),
                get(AllSettings.RDMA_PACKING),
                get(AllSettings.RDMA_IDLE_RELEASE));
    }

    public MemlockSettings memlock() {
        return new MemlockSettings(
                get(AllSettings.RDMA_ON_DEMAND_PAGING),
                get(AllSettings.RDMA_MAX_LOCKED),
                get(AllSettings.RDMA_MAX_LOCKED_PER_CONNECTION));
    }

    public RouteSettings route() {
        return new RouteSettings(
                get(AllSettings.RDMA_DEVICE),
                get(AllSettings.RDMA_PORT),
                get(AllSettings.RDMA_GID_INDEX),
                get(AllSettings.RDMA_PKEY),
                get(AllSettings.RDMA_NETWORKS),
                get(AllSettings.RDMA_INTERFACES),
                get(AllSettings.RDMA_MTU),
                get(AllSettings.RDMA_TRAFFIC_CLASS),
                get(AllSettings.RDMA_SERVICE_LEVEL),
                get(AllSettings.RDMA_HOP_LIMIT),
                get(AllSettings.RDMA_ACK_TIMEOUT),
                get(AllSettings.RDMA_RETRIES),
                get(AllSettings.IDLE_TIMEOUT));
    }

    public int shmRingBytes() {
        return get(AllSettings.SHM_RING_SIZE);
    }

    /** A copy with one value changed. It checks no range and reads no file. */
    public <T> Config with(Setting<T> key, T value) {
        return with(new GivenValue<>(key, value, ConfigBuilder.SOURCE), true);
    }

    Config with(GivenValue<?> value, boolean overridesUser) {
        Map<Setting<?>, GivenValue<?>> changed = new HashMap<>(values);
        changed.merge(value.key(), value, (users, ours) -> overridesUser ? ours : users);
        return new Config(changed, credentials, threadFactory);
    }

    /** As {@link #with}, unless the user has given the setting a value. */
    public <T> Config withDefault(Setting<T> key, T value) {
        return values.containsKey(key) ? this : with(key, value);
    }

    /** A copy with one shared key in place of its credentials. */
    public Config withOnly(byte[] key) {
        return new Config(values, new Credentials.Keys(() -> List.of(key)), threadFactory);
    }

    /** A copy of a shared key that has been checked. */
    public static byte[] checkedKey(byte[] secret) {
        return SharedKeys.checked(secret.clone(), "The shared key");
    }

    /** Copies of the shared keys as they are now, at most eight. It may read a file. */
    public List<byte[]> secrets() {
        return credentials instanceof Credentials.Keys keys
                ? keys.current().get().stream().map(byte[]::clone).toList()
                : List.of();
    }

    public Credentials credentials() {
        return credentials;
    }

    /** The settings that differ from their defaults, in the order of the manual. */
    public List<GivenValue<?>> changes() {
        return AllSettings.all().stream()
                .<GivenValue<?>>map(values::get)
                .filter(value ->
                        value != null && !value.value().equals(value.key().defaultValue()))
                .toList();
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner("; ", "Settings[", "]");
        changes().forEach(value -> text.add(value.key() + " = " + value.text()));
        switch (credentials) {
            case Credentials.Keys _ -> text.add("shared keys: " + secrets().size());
            case Credentials.Certificates _ -> text.add("mutual TLS");
            case Credentials.None _ -> {}
        }
        return text.toString();
    }
}
