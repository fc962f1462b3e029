package io.farwire.internal.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Tidies what people type, and words the messages about it. */
public final class Text {
    private static final int MAX_QUOTED = 120;
    private static final Pattern INVISIBLE = Pattern.compile("\\p{Cf}");
    private static final Pattern SPACE = Pattern.compile("[\\p{Zs}\\t]");
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}]");

    private Text() {}

    /** Drops surrounding space and invisible marks, and makes every kind of space a plain one. */
    public static String tidy(String text) {
        return SPACE.matcher(INVISIBLE.matcher(text).replaceAll(""))
                .replaceAll(" ")
                .strip();
    }

    /** A word or a number in lower case, with the full-width letters of East Asian keyboards made plain. */
    static String fold(String text) {
        StringBuilder plain = new StringBuilder();
        text.chars().forEach(c -> plain.append((char) (c >= '！' && c <= '～' ? c - '！' + '!' : c)));
        return plain.toString().toLowerCase(Locale.ROOT);
    }

    /** The text in quotes, short and safe for a log or a terminal. */
    public static String quote(String text) {
        String shown = text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text;
        return '"' + printable(shown) + '"';
    }

    /** The text with a question mark for each character that could steer a terminal or split a line. */
    public static String printable(String text) {
        return UNPRINTABLE.matcher(text).replaceAll("?");
    }

    /** "a, b or c". */
    public static String either(List<String> words) {
        int last = words.size() - 1;
        return last == 0 ? words.getFirst() : String.join(", ", words.subList(0, last)) + " or " + words.get(last);
    }

    /** A sentence, after a space, that offers the valid word nearest to a wrong one; empty if none is near. */
    public static String suggestion(String wrong, Collection<String> valid) {
        String nearest = valid.stream()
                .min(Comparator.comparingInt(word -> distance(wrong, word)))
                .orElseThrow();
        return distance(wrong, nearest) <= Math.max(2, nearest.length() / 2) ? " Did you mean " + nearest + "?" : "";
    }

    /** Levenshtein's distance, whatever the case. */
    static int distance(String first, String second) {
        String a = first.substring(0, Math.min(first.length(), MAX_QUOTED)).toLowerCase(Locale.ROOT);
        String b = second.toLowerCase(Locale.ROOT);
        int[] row = new int[b.length() + 1];
        for (int j = 0; j < row.length; j++) {
            row[j] = j;
        }
        for (int i = 1; i <= a.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j < row.length; j++) {
                int replaced = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[b.length()];
    }
}
