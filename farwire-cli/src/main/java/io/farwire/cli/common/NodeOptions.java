package io.farwire.cli.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.farwire.Settings;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What every command that connects or listens takes, as a mixin. */
public sealed class NodeOptions permits ClientOptions, ListenerOptions {
    @Option(
            names = "--key-file",
            paramLabel = "FILE",
            description = "Shared keys. Both ends must have one of them, and the connection is encrypted.")
    private @Nullable Path keyFile;

    public Optional<Path> keyFile() {
        return Optional.ofNullable(keyFile);
    }

    /** A key that is in no file. */
    Optional<String> key() {
        return Optional.empty();
    }

    /** These options, for another {@code farwire} process. */
    public List<String> arguments() {
        return keyFile == null ? List.of() : List.of("--key-file=" + keyFile);
    }

    /** The settings from the environment, under these options. */
    public Settings settings() throws Failure {
        return settings(Map.of());
    }

    /** The settings from the environment, under these options and the command's own needs. */
    public Settings settings(Map<String, String> overrides) throws Failure {
        try {
            Settings.Builder builder = Settings.builder();
            overrides.forEach(builder::set);
            if (keyFile != null) {
                builder.set("key-file", keyFile.toAbsolutePath().toString());
            }
            key().ifPresent(key -> builder.key(key.getBytes(UTF_8)));
            return builder.build();
        } catch (IllegalArgumentException badSetting) {
            throw new Failure(Failure.reason(badSetting));
        }
    }
}
