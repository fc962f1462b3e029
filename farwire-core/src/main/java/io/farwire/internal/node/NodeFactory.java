package io.farwire.internal.node;

import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.internal.runtime.config.Config;

/** The one way from the API into the implementation. */
public final class NodeFactory {
    private NodeFactory() {}

    public static Settings.Builder newSettings() {
        return Config.builder();
    }

    public static Node open(Settings settings) {
        Config config = Config.of(settings);
        return new FarwireNode(config, new RealPlatform(config));
    }
}
