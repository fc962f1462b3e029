package io.farwire.cli.common;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.net.URI;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Objects;

/**
 * A file's name as the bytes that the kernel keeps. The JDK's strings go through the locale and lose some names; its
 * URIs are the one public form that does not.
 */
public final class RawNames {
    private RawNames() {}

    /** The path of one name, which must hold neither a slash nor a zero. */
    public static Path toPath(byte[] name) {
        String text = new String(name, US_ASCII);
        if (isAscii(text)) {
            return Path.of(text);
        }
        return lastOf(
                Path.of(URI.create("file:///" + HexFormat.of().withPrefix("%").formatHex(name))));
    }

    /** The last name of a path. */
    public static byte[] lastName(Path path) {
        String text = lastOf(path).toString();
        if (isAscii(text)) {
            return text.getBytes(US_ASCII);
        }
        String whole = new String(bytes(path), ISO_8859_1);
        return whole.substring(whole.lastIndexOf('/') + 1).getBytes(ISO_8859_1);
    }

    /** A whole path, made absolute. */
    public static byte[] bytes(Path path) {
        String text = path.toAbsolutePath().toString();
        if (isAscii(text)) {
            return text.getBytes(US_ASCII);
        }
        String escaped = path.toUri().getRawPath().replaceFirst("/$", "");
        return URLDecoder.decode(escaped.replace("+", "%2B"), ISO_8859_1).getBytes(ISO_8859_1);
    }

    private static Path lastOf(Path path) {
        return Objects.requireNonNull(path.getFileName());
    }

    private static boolean isAscii(String text) {
        return text.chars().allMatch(c -> c < 0x80);
    }
}
