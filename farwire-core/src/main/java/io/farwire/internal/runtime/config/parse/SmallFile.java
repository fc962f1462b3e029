package io.farwire.internal.runtime.config.parse;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Reads the short files that people write, in whatever encoding their editor chose. */
final class SmallFile {
    /** What decoding leaves of bytes that are not text. */
    static final char UNDECODABLE = '\uFFFD';

    private static final int MAX_BYTES = 256 * 1024;
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}&&[^\\t\\r\\n\\f]]");

    private SmallFile() {}

    /**
     * Reads a file or a pipe, or throws {@link IllegalArgumentException}.
     *
     * @param role such as "key file"
     */
    static byte[] read(Path file, String role) {
        String cannot = "Cannot read the " + role + " "
                + UserText.printable(file.toAbsolutePath().toString()) + ": ";
        if (Files.isDirectory(file)) {
            throw new IllegalArgumentException(cannot + "it is a folder. Name a file in it.");
        }
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new IllegalArgumentException(
                        cannot + "it is longer than " + Quantities.sizeText(MAX_BYTES) + ". Check the path.");
            }
            return bytes;
        } catch (NoSuchFileException e) {
            throw new IllegalArgumentException(cannot + "there is no such file. Check the path.", e);
        } catch (AccessDeniedException e) {
            throw new IllegalArgumentException(cannot + "permission is denied. Check its owner and mode.", e);
        } catch (IOException e) {
            throw new IllegalArgumentException(cannot + UserText.printable(String.valueOf(e.getMessage())) + ".", e);
        }
    }

    /** UTF-8, or UTF-16 after a byte-order mark, as Windows PowerShell writes. */
    static String decode(byte[] bytes) {
        int mark = bytes.length < 4 ? 0 : (bytes[0] & 0xff) << 8 | (bytes[1] & 0xff);
        // Asking for an ASCII character next keeps random bytes from passing for UTF-16.
        boolean wide = (mark == 0xfffe && bytes[3] == 0) || (mark == 0xfeff && bytes[2] == 0);
        String text = new String(bytes, wide ? UTF_16 : UTF_8);
        return text.endsWith("\u001a") ? text.substring(0, text.length() - 1) : text;
    }

    static boolean hasControlCharacters(String text) {
        return CONTROL.matcher(text).find();
    }
}
