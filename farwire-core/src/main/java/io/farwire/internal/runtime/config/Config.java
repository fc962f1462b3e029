package io.farwire.internal.runtime.config;

import io.farwire.Settings;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.config.parse.Environment;
import io.farwire.internal.runtime.config.parse.GivenValue;
import io.farwire.internal.runtime.config.parse.Setting;
import io.farwire.internal.runtime.config.parse.SharedKeys;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** The values of all settings. */
public final class Config implements Settings {
    private final Map<Setting<?>, GivenValue<?>> values;
    private final List<byte[]> secrets;

    Config(Map<Setting<?>, GivenValue<?>> values, List<byte[]> secrets) {
        this.values = Map.copyOf(values);
        this.secrets = List.copyOf(secrets);
    }

    /** The defaults, whatever the environment says. */
    public static Config defaults() {
        return new Config(Map.of(), List.of());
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

    /** A copy with one value changed. It checks no range and reads no file. */
    public <T> Config with(Setting<T> key, T value) {
        Map<Setting<?>, GivenValue<?>> changed = new HashMap<>(values);
        changed.put(key, new GivenValue<>(key, value, ConfigBuilder.SOURCE));
        return new Config(changed, secrets);
    }

    /** As {@link #with}, unless the user has given the setting a value. */
    public <T> Config withDefault(Setting<T> key, T value) {
        return values.containsKey(key) ? this : with(key, value);
    }

    /** A checked copy of a shared key, which does not show itself. */
    public static final class SharedKey {
        private final byte[] secret;

        public SharedKey(byte[] secret) {
            this.secret = SharedKeys.checked(secret.clone(), "The shared key");
        }
    }

    /** A copy with one shared key in place of these. */
    public Config withOnly(SharedKey key) {
        return new Config(values, List.of(key.secret));
    }

    /** Copies of the shared keys, at most eight. */
    public List<byte[]> secrets() {
        return secrets.stream().map(byte[]::clone).toList();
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
        if (!secrets.isEmpty()) {
            text.add("shared keys: " + secrets.size());
        }
        return text.toString();
    }
}
