package io.farwire.internal.config;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The system properties and environment variables of a process, as sources of settings. */
record Surroundings(Map<String, String> properties, Map<String, String> environment) {
    private static final Key<Path> CONFIG = new Key<>("config", Path.of(""), Forms.path(), "The settings file.");

    /** What the NIO provider, the launcher, the verbs binding and the tests read for themselves, and the folder of an install, as bare names. */
    private static final Pattern RESERVED = Pattern.compile("log|peers|home|javaopts|verbs.*|test.*");

    /** Kubernetes defines these in every pod for a service whose name starts with "farwire". */
    private static final Pattern SERVICE_LINK = Pattern.compile(
            ".*_(SERVICE_HOST=|SERVICE_PORT[_=]|PORT_\\d+_(TCP|UDP|SCTP)[_=]|PORT=(tcp|udp|sctp)://).*");

    static Surroundings ofProcess() {
        Properties system = System.getProperties();
        Map<String, String> properties = new HashMap<>();
        system.stringPropertyNames().forEach(name -> properties.put(name, system.getProperty(name, "")));
        return new Surroundings(properties, System.getenv());
    }

    /** The settings given here, a property before a variable. */
    Map<Key<?>, Value<?>> values() {
        Map<Key<?>, Value<?>> values = fromEnvironment();
        values.putAll(fromProperties());
        return values;
    }

    /** Takes the name of the settings file, which is no setting itself, out of {@link #values()}. */
    static Optional<Path> removeFile(Map<Key<?>, Value<?>> values) {
        return Optional.ofNullable(values.remove(CONFIG)).map(named -> (Path) named.value());
    }

    private Map<Key<?>, Value<?>> fromProperties() {
        Map<Key<?>, Value<?>> values = new HashMap<>();
        new TreeMap<>(properties).forEach((name, text) -> {
            if (isOurs(name, "farwire.", text)) {
                Key<?> key = namesFile(name)
                        ? CONFIG
                        : Names.require(name, "the system properties", valid -> "farwire." + valid);
                Value.read(key, text, "the system property " + Text.printable(name))
                        .addTo(values);
            }
        });
        return values;
    }

    private Map<Key<?>, Value<?>> fromEnvironment() {
        Map<Key<?>, Value<?>> values = new HashMap<>();
        new TreeMap<>(environment).forEach((name, text) -> {
            if (isOurs(name, "FARWIRE_", text)
                    && !SERVICE_LINK.matcher(name + "=" + text).matches()) {
                Key<?> key = namesFile(name) ? CONFIG : Names.require(name, "the environment", Surroundings::variable);
                Value.read(key, text, "the environment variable " + Text.printable(name))
                        .addTo(values);
            }
        });
        return values;
    }

    /**
     * Templates leave a variable empty to mean that it is not set. But the same slip must not quietly turn
     * authentication off, so an empty key file or settings file goes on to be refused.
     */
    private static boolean isOurs(String name, String prefix, String text) {
        if (!name.regionMatches(true, 0, prefix, 0, prefix.length())) {
            return false;
        }
        boolean unset = text.isBlank() && !namesFile(name) && !Names.find(name).equals(Optional.of(Keys.KEY_FILE));
        return !unset && !RESERVED.matcher(Names.bare(name)).matches();
    }

    private static boolean namesFile(String name) {
        return Names.bare(name).equals(CONFIG.name());
    }

    private static String variable(String name) {
        return "FARWIRE_" + name.toUpperCase(Locale.ROOT).replaceAll("[.-]", "_");
    }
}
