package io.farwire.cli.common;

import io.farwire.internal.runtime.config.parse.UserText;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What a command that connects to a listener takes, as a mixin. */
public final class ClientOptions extends NodeOptions {
    @Option(names = "--key", paramLabel = "KEY", description = "The one-time key that the listener printed.")
    private @Nullable String key;

    @Override
    Optional<String> key() {
        return Optional.ofNullable(key).map(UserText::tidy);
    }
}
