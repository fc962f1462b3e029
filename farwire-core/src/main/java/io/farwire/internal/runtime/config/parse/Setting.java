package io.farwire.internal.runtime.config.parse;

import org.jspecify.annotations.Nullable;

/**
 * One setting.
 *
 * @param form how its values are written, and which are allowed
 * @param description one sentence, as it stands in the manual
 */
public record Setting<T>(String name, T defaultValue, ValueParser<T> form, String description) {
    /** The line of a settings file that gives it this value. */
    public String assign(T value) {
        return name + " = " + form.write(value);
    }

    /** Names are unique, and cheaper to compare than all that a record would. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Setting<?> key && name.equals(key.name);
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }

    @Override
    public String toString() {
        return name;
    }
}
