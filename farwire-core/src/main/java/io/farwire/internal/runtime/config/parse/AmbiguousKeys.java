package io.farwire.internal.runtime.config.parse;

import java.util.List;
import java.util.regex.Pattern;

/** Refuses a line of a key file that could be a key as it stands, or something else. No message shows the line. */
final class AmbiguousKeys {
    /**
     * On a line of its own, this makes the next line a key as it stands. It is a comment so that a node
     * of the first release can share the file.
     */
    static final String LITERAL = "# literal";

    /** What the documented commands print: hexadecimal, or base64 with its padding. */
    static final Pattern GENERATED = Pattern.compile("\\p{XDigit}{32}|[A-Za-z0-9+/]{22}=");

    private static final String QUOTE = "\"'`„\\p{Pi}\\p{Pf}";

    /** Base64 can start with two slashes, or end in "key=". */
    private static final Pattern BASE64 = Pattern.compile("(?=(?:.{4})++$)[A-Za-z0-9+/]+={0,2}");

    private record Reading(Pattern pattern, String meaning, String fix) {
        Reading(String regex, String meaning, String fix) {
            this(Pattern.compile(regex), meaning, fix);
        }
    }

    private static final List<Reading> READINGS = List.of(
            new Reading("^[" + QUOTE + "].*[" + QUOTE + "][,;]?$", "a key in quotes", "remove the quotes"),
            new Reading(" (#|;|//)", "a key and a comment", "move the comment to a line of its own that starts with #"),
            new Reading("(?i)^(export )?[\\w.-]*(key|secret) *[=:] *[^=]", "a name and a key", "remove the name"),
            // Punctuation alone says nothing, since a passphrase or a generated password may have any.
            new Reading(
                    "^(?=.*(" + GENERATED + ")).*([ ,;:#" + QUOTE + "]|=[^=])",
                    "a key with other text beside it",
                    "write one key a line, and start each comment on a line of its own with #"));

    /** Any one key lets a peer in, so a heading, PEM's armour or a retired key must never be taken for one. */
    private static final Reading HEADING =
            new Reading(" |^(;|!|//)|^\\[.*]$|:$|^\\p{Punct}+$", "a heading or a comment", "start the line with #");

    private static final Reading PEM = new Reading(
            "^-----BEGIN ", "the start of a PEM file", "give the file as tls.private-key, tls.certificate or tls.ca");

    private AmbiguousKeys() {}

    /**
     * @param alone whether the file has no other key, in which case the line cannot be a mere heading
     * @param place such as "line 2 of cluster.key"
     */
    static void check(String line, boolean alone, String place) {
        if (BASE64.matcher(line).matches()) {
            return;
        }
        for (Reading reading : READINGS) {
            refuse(reading, line, place);
        }
        if (!alone) {
            refuse(PEM, line, place);
            refuse(HEADING, line, place);
        }
    }

    private static void refuse(Reading reading, String line, String place) {
        if (reading.pattern.matcher(line).find()) {
            throw new IllegalArgumentException("The text in " + place
                    + " can be read in two ways: as one key from end to end, or as "
                    + reading.meaning + ". For the first, put the line \"" + LITERAL + "\" above it. For the second, "
                    + reading.fix + ".");
        }
    }
}
