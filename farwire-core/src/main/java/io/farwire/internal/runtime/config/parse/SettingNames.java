package io.farwire.internal.runtime.config.parse;

import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds a setting by any spelling of its name: case, separators and a leading "farwire" do not count. */
public final class SettingNames {
    private SettingNames() {}

    /** The name with nothing left of its spelling. */
    static String bare(String name) {
        return UserText.tidy(name)
                .toLowerCase(Locale.ROOT)
                .replaceAll("[._ \\p{Pd}]", "")
                .replaceFirst("^farwire", "");
    }

    /** As {@link #bare}, without a group such as {@code rdma.} */
    static String ungrouped(String valid) {
        return bare(valid.substring(valid.indexOf('.') + 1));
    }

    public static Optional<Setting<?>> find(String name) {
        String bare = bare(name);
        return Stream.concat(AllSettings.all().stream(), AllSettings.RETIRED.stream())
                .filter(key -> bare(key.name()).equals(bare))
                .findFirst();
    }

    /** Finds a setting, or throws {@link IllegalArgumentException} with the nearest valid name. */
    public static Setting<?> require(String name, String source) {
        return find(name)
                .orElseThrow(() -> unknown(name, source, nearest(bare(name)).name()));
    }

    static IllegalArgumentException unknown(String name, String source, String nearest) {
        return new IllegalArgumentException("Unknown setting " + UserText.quote(name) + " in " + source
                + ". The nearest valid name is " + nearest + ".");
    }

    private static Setting<?> nearest(String bare) {
        return AllSettings.all().stream()
                .min(Comparator.comparingInt(key -> distance(bare, key.name())))
                .orElseThrow();
    }

    /** Leaving out a name's group, or the end of the name, is a small mistake however many letters it takes. */
    private static int distance(String wrong, String valid) {
        String whole = bare(valid);
        int edits = Math.min(UserText.distance(wrong, whole), UserText.distance(wrong, ungrouped(valid)) + 1);
        return whole.startsWith(wrong) || wrong.startsWith(whole) ? Math.min(edits, 2) : edits;
    }
}
