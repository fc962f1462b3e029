package io.farwire.cli.common;

import static java.util.stream.Collectors.joining;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A JSON object, written as one line of ASCII. */
public final class Json {
    private final Map<String, Object> fields = new LinkedHashMap<>();

    /** Sets a field to an integer, a boolean, a {@code Json} or a list of these. Anything else becomes a string. */
    public Json put(String name, Object value) {
        fields.put(name, value);
        return this;
    }

    @Override
    public String toString() {
        return fields.entrySet().stream()
                // Lists go last, so that a search for a field's name finds the object's own before a nested one.
                .sorted(Comparator.comparing(field -> field.getValue() instanceof List<?>))
                .map(field -> quote(field.getKey()) + ":" + write(field.getValue()))
                .collect(joining(",", "{", "}"));
    }

    private static String write(Object value) {
        return switch (value) {
            case Long _, Integer _, Boolean _, Json _ -> value.toString();
            case List<?> items -> items.stream().map(Json::write).collect(joining(",", "[", "]"));
            default -> quote(value.toString());
        };
    }

    private static String quote(String text) {
        var quoted = new StringBuilder("\"");
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '"' || c == '\\') {
                quoted.append('\\').append(c);
            } else if (c < ' ' || c > '~') {
                quoted.append("\\u%04x".formatted((int) c));
            } else {
                quoted.append(c);
            }
        }
        return quoted.append('"').toString();
    }
}
