package io.farwire.internal.config;

import java.util.Comparator;
import java.util.Optional;

/** Finds a setting by any spelling of its name: case, separators and a leading "farwire" do not count. */
final class Names {
    private Names() {}

    /** The name with nothing left of its spelling. */
    static String bare(String name) {
        return Text.fold(Text.tidy(name)).replaceAll("[._ \\p{Pd}]", "").replaceFirst("^farwire", "");
    }

    static Optional<Key<?>> find(String name) {
        String bare = bare(name);
        return Keys.all().stream().filter(key -> bare(key.name()).equals(bare)).findFirst();
    }

    /** Finds a setting, or throws {@link IllegalArgumentException} with the nearest valid name. */
    static Key<?> require(String name, String source) {
        return find(name)
                .orElseThrow(() -> unknown(name, source, nearest(bare(name)).name()));
    }

    static IllegalArgumentException unknown(String name, String source, String nearest) {
        return new IllegalArgumentException("Unknown setting " + Text.quote(name) + " in " + source
                + ". The nearest valid name is " + nearest + ".");
    }

    private static Key<?> nearest(String bare) {
        return Keys.all().stream()
                .min(Comparator.comparingInt(key -> distance(bare, key.name())))
                .orElseThrow();
    }

    /** Leaving out a name's group, or the end of the name, is a small mistake however many letters it takes. */
    private static int distance(String wrong, String valid) {
        String whole = bare(valid);
        String ungrouped = bare(valid.substring(valid.indexOf('.') + 1));
        int edits = Math.min(Text.distance(wrong, whole), Text.distance(wrong, ungrouped) + 1);
        return whole.startsWith(wrong) || wrong.startsWith(whole) ? Math.min(edits, 2) : edits;
    }
}
