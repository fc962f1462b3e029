package io.farwire.internal.status;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Named values in order, as in a JSON object. The command and the process that it asks may be of different releases, so a field that is
 * missing, or of another type, reads as empty.
 */
public final class Document {
    private final Map<String, Object> fields = new LinkedHashMap<>();

    public Document put(String name, long value) {
        return set(name, value);
    }

    public Document put(String name, boolean value) {
        return set(name, value);
    }

    public Document put(String name, String value) {
        return set(name, value);
    }

    public Document put(String name, Document value) {
        return set(name, value);
    }

    /** A list of strings or of documents. */
    public Document put(String name, List<?> values) {
        return set(name, values);
    }

    /** A list whose items are made as it is written, once. So ten thousand connections take no more heap than one. */
    Document put(String name, Stream<?> values) {
        return set(name, values);
    }

    Document set(String name, Object value) {
        fields.put(name, value);
        return this;
    }

    public Map<String, Object> fields() {
        return Collections.unmodifiableMap(fields);
    }

    public boolean has(String name) {
        return fields.containsKey(name);
    }

    public long number(String name) {
        return fields.get(name) instanceof Long number ? number : 0;
    }

    public boolean is(String name) {
        return fields.get(name) instanceof Boolean flag && flag;
    }

    public String text(String name) {
        return fields.get(name) instanceof String text ? text : "";
    }

    public Document child(String name) {
        return fields.get(name) instanceof Document child ? child : new Document();
    }

    public List<Document> children(String name) {
        return items(name, Document.class);
    }

    public List<String> texts(String name) {
        return items(name, String.class);
    }

    private <T> List<T> items(String name, Class<T> type) {
        return fields.get(name) instanceof List<?> items
                ? items.stream().filter(type::isInstance).map(type::cast).toList()
                : List.of();
    }

    @Override
    public String toString() {
        return fields.toString();
    }
}
