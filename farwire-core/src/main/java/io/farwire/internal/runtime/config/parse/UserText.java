package io.farwire.internal.runtime.config.parse;

import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Tidies what people type, and words the messages about it. */
public final class UserText {
    private static final int MAX_QUOTED = 120;
    private static final Pattern INVISIBLE = Pattern.compile("\\p{Cf}");
    private static final Pattern SPACE = Pattern.compile("[\\p{Zs}\\t]");
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}]");

    private UserText() {}

    /** Drops surrounding space and invisible marks, and makes every kind of space a plain one. */
    public static String tidy(String text) {
        return SPACE.matcher(INVISIBLE.matcher(text).replaceAll(""))
                .replaceAll(" ")
                .strip();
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

    /** The edits between two words, whatever the case. Swapping two neighbouring letters is one edit. */
    static int distance(String first, String second) {
        String a = first.substring(0, Math.min(first.length(), MAX_QUOTED)).toLowerCase(Locale.ROOT);
        String b = second.toLowerCase(Locale.ROOT);
        int[][] edits = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int replaced = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(replaced, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[a.length()][b.length()];
    }

    /** As in "127.0.0.1:7471" or "[::1]:7471", with no name look-up. */
    public static String address(InetSocketAddress address) {
        String host = address.getHostString();
        boolean brackets = address.getAddress() instanceof Inet6Address && host.contains(":");
        return (brackets ? "[" + host + "]" : host) + ":" + address.getPort();
    }
}
