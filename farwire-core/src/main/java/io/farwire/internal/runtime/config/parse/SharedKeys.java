package io.farwire.internal.runtime.config.parse;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Shared keys, and the format of the file that holds them. No message here shows any part of one. */
public final class SharedKeys {
    public static final int MAX_KEYS = 8;

    private static final int MIN_BYTES = 16;
    private static final int MAX_BYTES = 4096;
    private static final String HOW_TO_MAKE = "Make one with 'openssl rand -hex 32'.";

    /** What UTF-16 with no byte-order mark, or capturing a terminal, leaves in text. */
    private static final Pattern DEBRIS = Pattern.compile("\\x00|\\x1a\\z|\\e\\[[0-9;]*[A-Za-z]");

    /** A byte-order mark and an ASCII character. Taken for a binary key, such a file would match no peer's. */
    private static final Pattern UTF_16_START = Pattern.compile("(?s)\\xff\\xfe.\\x00|\\xfe\\xff\\x00");

    private static final Pattern LITERAL_START = Pattern.compile(AmbiguousKeys.LITERAL + "\r?\n");

    private record Line(int number, String text, boolean literal) {
        byte[] bytes() {
            return text.getBytes(UTF_8);
        }
    }

    private SharedKeys() {}

    /**
     * Returns the secret, unless its length is out of bounds.
     *
     * @param subject starts a sentence about the key
     */
    public static byte[] checked(byte[] secret, String subject) {
        if (secret.length < MIN_BYTES || secret.length > MAX_BYTES) {
            throw new IllegalArgumentException(subject + " is too " + (secret.length < MIN_BYTES ? "short" : "long")
                    + ": a key has " + MIN_BYTES + " to " + MAX_BYTES + " bytes. " + HOW_TO_MAKE);
        }
        return secret;
    }

    /** The keys in their order, each once. */
    public static List<byte[]> distinct(List<byte[]> secrets) {
        List<byte[]> distinct = new ArrayList<>();
        for (byte[] secret : secrets) {
            if (distinct.stream().noneMatch(known -> Arrays.equals(known, secret))) {
                distinct.add(secret);
            }
            if (distinct.size() > MAX_KEYS) {
                throw new IllegalArgumentException("There are more than " + MAX_KEYS
                        + " shared keys in the key file and the builder. Remove those that no peer uses any more.");
            }
        }
        return distinct;
    }

    /** At least one key. */
    public static List<byte[]> read(Path file) {
        String name = UserText.printable(file.toString());
        byte[] bytes = SmallFile.read(file, "key file");
        if (UTF_16_START.matcher(new String(bytes, ISO_8859_1)).lookingAt()) {
            throw SmallFile.notUtf8("key file", name);
        }
        String content = new String(bytes, UTF_8);
        List<Line> lines = keyLines(content);
        // Comments in some old encoding do not make a file binary.
        boolean soundKeys = !lines.isEmpty()
                && lines.stream().allMatch(line -> SmallFile.isText(line.text) && line.bytes().length >= MIN_BYTES);
        if (!SmallFile.isText(content) && !soundKeys) {
            checkNotSpoiltText(content, name);
            return List.of(checked(binaryKey(bytes, content, name), "The binary key in " + name));
        }
        if (lines.isEmpty()) {
            throw new IllegalArgumentException("The key file " + name + " holds no key. " + HOW_TO_MAKE);
        }
        return lines.stream().map(line -> secretOf(line, lines.size(), name)).toList();
    }

    /** Taken for one binary key, such a file would load, and then match no peer's clean copy. */
    private static void checkNotSpoiltText(String content, String name) {
        String rest = DEBRIS.matcher(content).replaceAll("");
        if (rest.length() >= MIN_BYTES && SmallFile.isText(rest)) {
            throw new IllegalArgumentException(
                    "The key file " + name
                            + " is text with zero bytes, an end-of-file mark or a terminal's colour codes in it. Save it as plain UTF-8.");
        }
    }

    /** A typed key with curly quotes or an accented comment is not UTF-8 when saved in a Windows code page. */
    private static byte[] binaryKey(byte[] bytes, String content, String name) {
        Matcher marker = LITERAL_START.matcher(new String(bytes, ISO_8859_1));
        if (marker.lookingAt()) {
            return Arrays.copyOfRange(bytes, marker.end(), bytes.length);
        }
        for (Line line : keyLines(content)) {
            if (!SmallFile.isText(line.text)
                    && AmbiguousKeys.GENERATED.matcher(line.text).find()
                    && SmallFile.isText(content.replace('\uFFFD', ' '))) {
                throw new IllegalArgumentException("The bytes in line " + line.number + " of " + name
                        + " are not UTF-8, so the file can be read in two ways: as one binary key, or as text. For the first,"
                        + " put the line \"" + AmbiguousKeys.LITERAL
                        + "\" at its start. For the second, save it as UTF-8.");
            }
        }
        return bytes;
    }

    private static List<Line> keyLines(String content) {
        List<String> all = content.lines().map(UserText::tidy).toList();
        List<Line> lines = new ArrayList<>();
        for (int i = 0; i < all.size(); i++) {
            if (!all.get(i).isEmpty() && !all.get(i).startsWith("#")) {
                lines.add(new Line(i + 1, all.get(i), i > 0 && all.get(i - 1).equals(AmbiguousKeys.LITERAL)));
            }
        }
        return lines;
    }

    private static byte[] secretOf(Line line, int keys, String fileName) {
        String place = "line " + line.number + " of " + fileName;
        if (!line.literal) {
            AmbiguousKeys.check(line.text, keys == 1, place);
        }
        return checked(line.bytes(), "The key in " + place);
    }
}
