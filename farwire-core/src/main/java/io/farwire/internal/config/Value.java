package io.farwire.internal.config;

import java.util.Map;
import java.util.regex.Pattern;

/**
 * A value that someone gave to a setting.
 *
 * @param source where, such as "the environment variable FARWIRE_WAIT"
 */
public record Value<T>(Key<T> key, T value, String source) {
    private static final Pattern QUOTED = Pattern.compile("\"([^\"]*)\"|'([^']*)'|“([^”]*)”|‘([^’]*)’");

    /** Reads what was typed, or throws {@link IllegalArgumentException} with the name, the source and the fix. */
    static <T> Value<T> read(Key<T> key, String typed, String source) {
        String text = unquote(Text.tidy(typed));
        if (text.isEmpty()) {
            throw new IllegalArgumentException("No value for " + key + " in " + source + ". Give it one ("
                    + key.form().allowed() + ").");
        }
        try {
            return new Value<>(key, key.form().read(text), source);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "Bad value " + Text.quote(text) + " for " + key + " in " + source + ". " + e.getMessage(), e);
        }
    }

    /** The value in its usual form. */
    public String text() {
        return key.form().write(value);
    }

    public boolean isFromBuilder() {
        return source.equals(ConfigBuilder.SOURCE);
    }

    /** Joins the values of one source, within which nothing says which of two should win. */
    void addTo(Map<Key<?>, Value<?>> values) {
        Value<?> earlier = values.putIfAbsent(key, this);
        if (earlier != null && !earlier.value.equals(value)) {
            throw new IllegalArgumentException("The setting " + key + " is " + Text.quote(earlier.text()) + " in "
                    + earlier.source + ", but " + Text.quote(text()) + " in " + source + ". Remove one of them.");
        }
    }

    static boolean isQuoted(String text) {
        return QUOTED.matcher(text).matches();
    }

    private static String unquote(String text) {
        return isQuoted(text) ? text.substring(1, text.length() - 1).strip() : text;
    }
}
