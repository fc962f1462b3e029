package io.farwire.internal.runtime.config;

import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.config.parse.Environment;
import io.farwire.internal.runtime.config.parse.GivenValue;
import io.farwire.internal.runtime.config.parse.Setting;
import io.farwire.internal.runtime.config.parse.SettingNames;
import io.farwire.internal.runtime.config.parse.SettingsFile;
import io.farwire.internal.runtime.config.parse.SharedKeys;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Lays the sources of settings over one another. A mistake is refused even where a later source hides it. */
public final class ConfigBuilder implements Settings.Builder {
    public static final String SOURCE = "the builder";

    private final Supplier<Environment> surroundings;
    private final Map<Setting<?>, GivenValue<?>> given = new HashMap<>();
    private final List<byte[]> secrets = new ArrayList<>();
    private Optional<Path> file = Optional.empty();

    ConfigBuilder(Supplier<Environment> surroundings) {
        this.surroundings = surroundings;
    }

    @Override
    public ConfigBuilder set(String name, String value) {
        return put(read(name, value));
    }

    static GivenValue<?> read(String name, String value) {
        return GivenValue.read(SettingNames.require(name, SOURCE), value, SOURCE);
    }

    @Override
    public ConfigBuilder waitPolicy(WaitPolicy policy) {
        return checked(AllSettings.WAIT, policy);
    }

    @Override
    public ConfigBuilder loops(int count) {
        return checked(AllSettings.LOOPS, count);
    }

    @Override
    public ConfigBuilder transports(Transport first, Transport... more) {
        Set<Transport> transports = EnumSet.of(first, more);
        return checked(AllSettings.TRANSPORTS, transports);
    }

    @Override
    public ConfigBuilder file(Path file) {
        this.file = Optional.of(file);
        return this;
    }

    @Override
    public ConfigBuilder key(byte[] secret) {
        secrets.add(Config.checkedKey(secret));
        return this;
    }

    @Override
    public ConfigBuilder keyFile(Path file) {
        return put(new GivenValue<>(AllSettings.KEY_FILE, Optional.of(file), SOURCE));
    }

    @Override
    public Config build() {
        Map<Setting<?>, GivenValue<?>> outside = surroundings.get().values();
        Optional<Path> namedOutside = Environment.removeFile(outside);
        Map<Setting<?>, GivenValue<?>> values = new HashMap<>();
        file.or(() -> namedOutside).map(SettingsFile::read).ifPresent(values::putAll);
        values.putAll(outside);
        values.putAll(given);

        Config config = new Config(values, List.of());
        if (!config.get(AllSettings.NATIVE)
                && !config.get(AllSettings.TRANSPORTS).contains(Transport.TCP)) {
            throw new IllegalArgumentException(
                    "The setting native = false leaves only tcp, which transports leaves out. Change one of them.");
        }
        List<byte[]> keys = new ArrayList<>(secrets);
        config.get(AllSettings.KEY_FILE).map(SharedKeys::read).ifPresent(keys::addAll);
        return new Config(values, SharedKeys.distinct(keys));
    }

    /** Going through the text gives a typed value the same check and the same message. */
    private <T> ConfigBuilder checked(Setting<T> key, T value) {
        return put(GivenValue.read(key, key.form().write(value), SOURCE));
    }

    private ConfigBuilder put(GivenValue<?> value) {
        given.put(value.key(), value);
        return this;
    }
}
