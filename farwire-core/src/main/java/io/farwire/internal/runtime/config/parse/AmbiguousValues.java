package io.farwire.internal.runtime.config.parse;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Refuses a value whose end could as well be a comment. A value in quotes is always taken whole. */
final class AmbiguousValues {
    /** After a space, a semicolon separates the items of a list here, and starts a comment in an INI file. */
    private static final Pattern SEMICOLON = Pattern.compile("(?<=^| );(?=.*[^ ,;])");

    /** Linux allows nearly any name, so "#", "!", "--" or "(old)" would pass for one that merely matches nothing. */
    private static final Pattern PUNCTUATION = Pattern.compile("[\\p{Punct}&&[^_.:@+,;\"'-]]|(?<=^|[ ,;])[.:@+-]");

    private AmbiguousValues() {}

    /** @param text a value from the settings file, without its {@code #} comment */
    static void checkInFile(Setting<?> key, String text, String source) {
        // Any other setting refuses a comment's words, so what it accepts keeps its documented meaning.
        if (takesNames(key) || AllSettings.CREDENTIAL_FILES.contains(key)) {
            check(key, text, source, "take that text out, or start the comment with a space and #");
        }
    }

    /**
     * Docker and systemd pass the comment at the end of a line of an environment file on as part of the value. Only
     * names need the check: any other setting refuses the comment's words.
     */
    static void checkVariableOrProperty(Setting<?> key, String text, String source) {
        if (takesNames(key)) {
            check(key, text, source, "take that text out");
        }
    }

    private static boolean takesNames(Setting<?> key) {
        return key.equals(AllSettings.RDMA_INTERFACES) || key.equals(AllSettings.RDMA_DEVICE);
    }

    private static void check(Setting<?> key, String typed, String source, String asComment) {
        String text = UserText.tidy(typed);
        Matcher semicolon = SEMICOLON.matcher(text);
        Matcher punctuation = PUNCTUATION.matcher(text);
        if (!GivenValue.isQuoted(text) && (semicolon.find() || (takesNames(key) && punctuation.find()))) {
            throw new IllegalArgumentException(
                    "The " + UserText.quote((semicolon.hasMatch() ? semicolon : punctuation).group())
                            + " in " + source + " can be read in two ways: as part of the value of " + key
                            + ", or as the start of a comment or other stray text. For the first, put the whole value in quotes."
                            + " For the second, " + asComment + ".");
        }
    }
}
