package io.farwire.cli.bench;

import io.farwire.WaitPolicy;
import io.farwire.cli.common.Choice;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --wait} option, as a mixin. */
final class WaitOption {
    @Option(
            names = "--wait",
            paramLabel = "spin|adaptive|sleep",
            converter = Policy.class,
            description = "What to do when idle. Spinning is quickest, and takes a core. Default: adaptive.")
    private @Nullable WaitPolicy policy;

    /** The settings for this policy, and for messages of up to {@code largestMessage} bytes. */
    Map<String, String> settings(long largestMessage) {
        var settings = new HashMap<String, String>();
        settings.put("max-message", Long.toString(Math.max(largestMessage, 1024)));
        if (policy != null) {
            settings.put("wait", policy.name().toLowerCase(Locale.ROOT));
        }
        return settings;
    }

    static final class Policy extends Choice<WaitPolicy> {
        Policy() {
            super(WaitPolicy.class);
        }
    }
}
