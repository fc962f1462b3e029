package io.farwire.internal.runtime.config.parse;

import java.util.function.Function;
import java.util.function.Predicate;

/**
 * How the values of a setting are written.
 *
 * @param allowed the values in words, such as "1 to 256"
 * @param reader throws {@link IllegalArgumentException} with a sentence about what is wrong
 * @param writer gives text that the reader takes back
 */
public record ValueParser<T>(String allowed, Function<String, T> reader, Function<T, String> writer) {
    public T read(String text) {
        return reader.apply(text);
    }

    public String write(T value) {
        return writer.apply(value);
    }

    /** The same form, for only the values that pass a test. */
    ValueParser<T> only(String narrowed, Predicate<T> test) {
        return new ValueParser<>(
                narrowed,
                text -> {
                    T value = read(text);
                    if (!test.test(value)) {
                        throw new IllegalArgumentException("It must be " + narrowed + ".");
                    }
                    return value;
                },
                writer);
    }
}
