package io.farwire.internal.runtime.config;

import static java.util.stream.Collectors.joining;

import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.config.parse.Environment;
import io.farwire.internal.runtime.config.parse.GivenValue;
import io.farwire.internal.runtime.config.parse.PemFiles;
import io.farwire.internal.runtime.config.parse.Reloading;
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
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;

/** Lays the sources of settings over one another. A mistake is refused even where a later source hides it. */
public final class ConfigBuilder implements Settings.Builder {
    public static final String SOURCE = "the builder";

    private final Supplier<Environment> surroundings;
    private final Map<Setting<?>, GivenValue<?>> given = new HashMap<>();
    private final List<byte[]> secrets = new ArrayList<>();
    private Optional<Path> file = Optional.empty();
    private Optional<SSLContext> sslContext = Optional.empty();
    private Optional<ThreadFactory> threadFactory = Optional.empty();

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
        return checked(AllSettings.LOOPS, Optional.of(count));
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
    public ConfigBuilder sslContext(SSLContext context) {
        sslContext = Optional.of(context);
        return this;
    }

    @Override
    public ConfigBuilder threadFactory(ThreadFactory factory) {
        threadFactory = Optional.of(factory);
        return this;
    }

    @Override
    public Config build() {
        Map<Setting<?>, GivenValue<?>> outside = surroundings.get().values();
        Optional<Path> namedOutside = Environment.removeFile(outside);
        Map<Setting<?>, GivenValue<?>> values = new HashMap<>();
        file.or(() -> namedOutside).map(SettingsFile::read).ifPresent(values::putAll);
        values.putAll(outside);
        values.putAll(given);

        Config config = new Config(values, Credentials.NONE);
        if (!config.get(AllSettings.NATIVE)
                && !config.get(AllSettings.TRANSPORTS).contains(Transport.TCP)) {
            throw new IllegalArgumentException(
                    "The setting native = false leaves only tcp, which transports leaves out. Change one of them.");
        }
        return new Config(values, credentials(config), threadFactory);
    }

    private Credentials credentials(Config config) {
        Optional<Path> keyFile = config.get(AllSettings.KEY_FILE);
        Optional<PemFiles> pem = pemFiles(config);
        boolean hasKeys = keyFile.isPresent() || !secrets.isEmpty();
        if (hasKeys && (pem.isPresent() || sslContext.isPresent())) {
            throw new IllegalArgumentException(
                    "The settings give both a shared key and a certificate. Remove one of them.");
        }
        if (sslContext.isPresent()) {
            return new Credentials.Certificates(sslContext::get);
        }
        if (pem.isPresent()) {
            return new Credentials.Certificates(Reloading.of(pem.get().all(), pem.get()::read, pem.get()::readAgain));
        }
        List<byte[]> fixed = List.copyOf(secrets);
        Supplier<List<byte[]>> keys = () -> keys(fixed, keyFile);
        return hasKeys ? new Credentials.Keys(Reloading.of(keyFile.stream().toList(), keys, keys)) : Credentials.NONE;
    }

    private static List<byte[]> keys(List<byte[]> fixed, Optional<Path> keyFile) {
        List<byte[]> keys = new ArrayList<>(fixed);
        keyFile.map(SharedKeys::read).ifPresent(keys::addAll);
        return SharedKeys.distinct(keys);
    }

    private static Optional<PemFiles> pemFiles(Config config) {
        List<Setting<Optional<Path>>> names =
                List.of(AllSettings.TLS_CERTIFICATE, AllSettings.TLS_PRIVATE_KEY, AllSettings.TLS_CA);
        List<Path> files =
                names.stream().flatMap(name -> config.get(name).stream()).toList();
        if (!files.isEmpty() && files.size() < names.size()) {
            throw new IllegalArgumentException(
                    "Certificates need all of tls.certificate, tls.private-key and tls.ca. Set "
                            + names.stream()
                                    .filter(name -> config.get(name).isEmpty())
                                    .map(Setting::name)
                                    .collect(joining(" and "))
                            + " too.");
        }
        return files.isEmpty() ? Optional.empty() : Optional.of(new PemFiles(files.get(0), files.get(1), files.get(2)));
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
