package io.farwire.internal.config;

import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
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
final class ConfigBuilder implements Settings.Builder {
    static final String SOURCE = "the builder";

    private final Supplier<Surroundings> surroundings;
    private final Map<Key<?>, Value<?>> given = new HashMap<>();
    private final List<byte[]> secrets = new ArrayList<>();
    private Optional<Path> file = Optional.empty();

    ConfigBuilder(Supplier<Surroundings> surroundings) {
        this.surroundings = surroundings;
    }

    @Override
    public ConfigBuilder set(String name, String value) {
        return put(Value.read(Names.require(name, SOURCE), value, SOURCE));
    }

    @Override
    public ConfigBuilder waitPolicy(WaitPolicy policy) {
        return checked(Keys.WAIT, policy);
    }

    @Override
    public ConfigBuilder loops(int count) {
        return checked(Keys.LOOPS, count);
    }

    @Override
    public ConfigBuilder transports(Transport first, Transport... more) {
        Set<Transport> transports = EnumSet.of(first, more);
        return checked(Keys.TRANSPORTS, transports);
    }

    @Override
    public ConfigBuilder file(Path file) {
        this.file = Optional.of(file);
        return this;
    }

    @Override
    public ConfigBuilder key(byte[] secret) {
        secrets.add(Secrets.checked(secret.clone(), "The shared key"));
        return this;
    }

    @Override
    public ConfigBuilder keyFile(Path file) {
        return put(new Value<>(Keys.KEY_FILE, Optional.of(file), SOURCE));
    }

    @Override
    public Config build() {
        Map<Key<?>, Value<?>> outside = surroundings.get().values();
        Optional<Path> namedOutside = Surroundings.removeFile(outside);
        Map<Key<?>, Value<?>> values = new HashMap<>();
        file.or(() -> namedOutside).map(SettingsFile::read).ifPresent(values::putAll);
        values.putAll(outside);
        values.putAll(given);

        Config config = new Config(values, List.of());
        if (!config.get(Keys.NATIVE) && !config.get(Keys.TRANSPORTS).contains(Transport.TCP)) {
            throw new IllegalArgumentException(
                    "The setting native = false leaves only tcp, which transports leaves out. Change one of them.");
        }
        List<byte[]> keys = new ArrayList<>(secrets);
        config.get(Keys.KEY_FILE).map(Secrets::read).ifPresent(keys::addAll);
        return new Config(values, Secrets.distinct(keys));
    }

    /** Going through the text gives a typed value the same check and the same message. */
    private <T> ConfigBuilder checked(Key<T> key, T value) {
        return put(Value.read(key, key.form().write(value), SOURCE));
    }

    private ConfigBuilder put(Value<?> value) {
        given.put(value.key(), value);
        return this;
    }
}
