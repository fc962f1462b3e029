package io.farwire.internal.runtime.config.parse;

import io.farwire.internal.runtime.config.ConfigBuilder;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * A value that someone gave to a setting.
 *
 * @param source where, such as "the environment variable FARWIRE_WAIT"
 */
public record GivenValue<T>(Setting<T> key, T value, String source) {
    private static final Pattern QUOTED = Pattern.compile("\"([^\"]*)\"|'([^']*)'|“([^”]*)”|‘([^’]*)’");

    /** Reads what was typed, or throws {@link IllegalArgumentException} with the name, the source and the fix. */
    public static <T> GivenValue<T> read(Setting<T> key, String typed, String source) {
        String text = unquote(UserText.tidy(typed));
        if (text.isEmpty()) {
            throw new IllegalArgumentException("No value for " + key + " in " + source + ". Give it one ("
                    + key.form().allowed() + ").");
        }
        try {
            return new GivenValue<>(key, key.form().read(text), source);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "Bad value " + UserText.quote(text) + " for " + key + " in " + source + ". " + e.getMessage(), e);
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
    void addTo(Map<Setting<?>, GivenValue<?>> values) {
        GivenValue<?> earlier = values.putIfAbsent(key, this);
        if (earlier != null && !earlier.value.equals(value)) {
            throw new IllegalArgumentException("The setting " + key + " is " + UserText.quote(earlier.text()) + " in "
                    + earlier.source + ", but " + UserText.quote(text()) + " in " + source + ". Remove one of them.");
        }
    }

    static boolean isQuoted(String text) {
        return QUOTED.matcher(text).matches();
    }

    private static String unquote(String text) {
        return isQuoted(text) ? text.substring(1, text.length() - 1).strip() : text;
    }
}
