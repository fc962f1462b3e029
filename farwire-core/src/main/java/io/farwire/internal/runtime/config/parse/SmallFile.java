package io.farwire.internal.runtime.config.parse;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Reads the short files that people write. */
final class SmallFile {

    private static final int MAX_BYTES = 256 * 1024;
    private static final Pattern NOT_TEXT = Pattern.compile("[\\uFFFD\\p{Cc}&&[^\\t\\r\\n\\f]]");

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

    /** Whether what was decoded as UTF-8 has neither control characters nor bytes that could not be decoded. */
    static boolean isText(String decoded) {
        return !NOT_TEXT.matcher(decoded).find();
    }

    static IllegalArgumentException notUtf8(String role, String name) {
        return new IllegalArgumentException(
                "The " + role + " " + name
                        + " is not UTF-8 text. Convert it with 'iconv -f UTF-16 -t UTF-8 OLD > NEW', or with -f WINDOWS-1252 if it is in a code page.");
    }
}
