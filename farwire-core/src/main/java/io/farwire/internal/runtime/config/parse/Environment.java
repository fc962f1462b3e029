package io.farwire.internal.runtime.config.parse;

import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The system properties and environment variables of a process, as sources of settings. */
public record Environment(Map<String, String> properties, Map<String, String> environment) {
    private static final Setting<Path> CONFIG =
            new Setting<>("config", Path.of(""), ValueParsers.path(), "The settings file.");

    /** What the NIO provider, the launcher, the verbs binding and the tests read for themselves, and the folder of an install, as bare names. */
    private static final Pattern RESERVED = Pattern.compile("log|peers|home|javaopts|verbs.*|test.*");

    /** Kubernetes defines these in every pod for a service whose name starts with "farwire". */
    private static final Pattern SERVICE_LINK = Pattern.compile(
            ".*_(SERVICE_HOST=|SERVICE_PORT[_=]|PORT_\\d+_(TCP|UDP|SCTP)[_=]|PORT=(tcp|udp|sctp)://).*");

    /** Guesses at the names that give a key. Ignoring one would leave the node open to every peer. */
    private static final Pattern KEY_GUESS = Pattern.compile(
            "(shared|preshared|cluster|auth|secret|rdma)?(key|secret|psk|passphrase|password)s?(file|path)*(name)?");

    /** The same for certificates. */
    private static final Pattern TLS_GUESS = Pattern.compile("(m?tls|ssl|cert|cacert|cafile|privatekey).*");

    /** The same for the settings file, which may name the key file. */
    private static final Pattern CONFIG_GUESS =
            Pattern.compile("(conf|config|configuration|cfg|settings|properties)(file|path)*(name)?");

    /** Far more often the port that a script listens on than {@code rdma.port} without its group. */
    private static final String SCRIPTS_OWN = "port";

    /** From this length on, two edits still make a misspelling rather than another word. */
    private static final int LONG_NAME = "keyfile".length();

    public static Environment ofProcess() {
        Properties system = System.getProperties();
        Map<String, String> properties = new HashMap<>();
        system.stringPropertyNames().forEach(name -> properties.put(name, system.getProperty(name, "")));
        return new Environment(properties, System.getenv());
    }

    /** The settings given here, a property before a variable. */
    public Map<Setting<?>, GivenValue<?>> values() {
        Map<Setting<?>, GivenValue<?>> values =
                read(ourVariables(), "the environment", "the environment variable ", Environment::variable);
        values.putAll(
                read(ourProperties(), "the system properties", "the system property ", valid -> "farwire." + valid));
        return values;
    }

    /** The names that have our prefix, but neither are nor resemble a setting. */
    public List<String> ignored() {
        return Stream.concat(ourProperties().keySet().stream(), ourVariables().keySet().stream())
                .filter(name -> intended(name).isEmpty())
                .toList();
    }

    /** Takes the name of the settings file, which is no setting itself, out of {@link #values()}. */
    public static Optional<Path> removeFile(Map<Setting<?>, GivenValue<?>> values) {
        return Optional.ofNullable(values.remove(CONFIG)).map(named -> (Path) named.value());
    }

    private Map<String, String> ourProperties() {
        Map<String, String> ours = new TreeMap<>(properties);
        ours.entrySet().removeIf(entry -> !isOurs(entry.getKey(), "farwire.", entry.getValue()));
        return ours;
    }

    private Map<String, String> ourVariables() {
        Map<String, String> ours = new TreeMap<>(environment);
        ours.entrySet()
                .removeIf(entry -> !isOurs(entry.getKey(), "FARWIRE_", entry.getValue())
                        || SERVICE_LINK
                                .matcher(entry.getKey() + "=" + entry.getValue())
                                .matches());
        return ours;
    }

    /** @param spelling writes a valid name as this source would */
    private static Map<Setting<?>, GivenValue<?>> read(
            Map<String, String> given, String source, String kind, UnaryOperator<String> spelling) {
        Map<Setting<?>, GivenValue<?>> values = new HashMap<>();
        given.forEach((name, text) -> intended(name).ifPresent(key -> {
            if (!SettingNames.bare(name).equals(SettingNames.bare(key.name()))) {
                throw SettingNames.unknown(name, source, spelling.apply(key.name()));
            }
            String place = kind + UserText.printable(name);
            AmbiguousValues.checkVariableOrProperty(key, text, place);
            GivenValue.read(key, text, place).addTo(values);
        }));
        return values;
    }

    /** The setting that a name spells or misspells. Scripts and builds use our prefix for other things too. */
    private static Optional<Setting<?>> intended(String name) {
        String bare = SettingNames.bare(name);
        if (KEY_GUESS.matcher(bare).matches()) {
            return Optional.of(AllSettings.KEY_FILE);
        }
        if (CONFIG_GUESS.matcher(bare).matches()) {
            return Optional.of(CONFIG);
        }
        Optional<Setting<?>> ungrouped = AllSettings.all().stream()
                .filter(key -> key.name().contains(".")
                        && SettingNames.ungrouped(key.name()).equals(bare))
                .findFirst();
        if (ungrouped.isPresent() && !bare.equals(SCRIPTS_OWN)) {
            return ungrouped;
        }
        ToIntFunction<Setting<?>> edits = key -> UserText.distance(bare, SettingNames.bare(key.name()));
        boolean isAboutTls = TLS_GUESS.matcher(bare).matches();
        return Stream.concat(AllSettings.all().stream(), Stream.of(CONFIG))
                .filter(key -> isAboutTls
                        ? key.name().startsWith("tls.")
                        : edits.applyAsInt(key)
                                <= (SettingNames.bare(key.name()).length() < LONG_NAME ? 1 : 2))
                .min(Comparator.comparingInt(edits));
    }

    /**
     * Templates leave a variable empty to mean that it is not set. But the same slip must not quietly turn
     * authentication off, so an empty key file or settings file goes on to be refused.
     */
    private static boolean isOurs(String name, String prefix, String text) {
        if (!name.regionMatches(true, 0, prefix, 0, prefix.length())) {
            return false;
        }
        boolean unset = text.isBlank()
                && !namesFile(name)
                && SettingNames.find(name)
                        .filter(AllSettings.CREDENTIAL_FILES::contains)
                        .isEmpty();
        return !unset && !RESERVED.matcher(SettingNames.bare(name)).matches();
    }

    private static boolean namesFile(String name) {
        return SettingNames.bare(name).equals(CONFIG.name());
    }

    private static String variable(String name) {
        return "FARWIRE_" + name.toUpperCase(Locale.ROOT).replaceAll("[.-]", "_");
    }
}
