package io.farwire.cli.common;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Undoes the JVM's decoding of its command line, which loses every byte that the locale does not know: under
 * {@code LANG=C}, all but ASCII. A lost byte is kept as a lone surrogate, which no real text holds.
 */
public final class Arguments {
    private static final char LOST = '\uFFFD';
    private static final int ESCAPE = 0xDC00;

    private Arguments() {}

    /** The arguments of {@code main}, with what was lost read again from the kernel. */
    public static String[] recover(String[] decoded) {
        String[] recovered = decoded.clone();
        if (String.join("", decoded).indexOf(LOST) < 0) {
            return recovered;
        }
        try {
            String line = Files.readString(Path.of("/proc/self/cmdline"), ISO_8859_1);
            List<String> words = List.of(line.split("\0", -1));
            int first = words.size() - 1 - decoded.length;
            for (int i = 0; first >= 0 && i < decoded.length; i++) {
                if (decoded[i].indexOf(LOST) >= 0) {
                    recovered[i] = escape(words.get(first + i));
                }
            }
        } catch (IOException notLinux) {
            return decoded;
        }
        return recovered;
    }

    /** The path that a recovered argument names. */
    public static Path path(String argument) throws IOException {
        if (argument.isEmpty()) {
            throw new IllegalArgumentException("The path is empty.");
        }
        Path path = isEscaped(argument) ? unescape(argument) : Path.of(argument);
        // The JDK resolves a relative path against its own, damaged, idea of the current folder.
        boolean folderLost = System.getProperty("user.dir", "").indexOf(LOST) >= 0;
        return folderLost ? Path.of("/proc/self/cwd").toRealPath().resolve(path) : path;
    }

    private static boolean isEscaped(String argument) {
        return !UTF_8.newEncoder().canEncode(argument);
    }

    private static String escape(String bytes) {
        var escaped = new StringBuilder();
        bytes.chars().forEach(b -> escaped.append((char) (b < 0x80 ? b : ESCAPE | b)));
        return escaped.toString();
    }

    private static Path unescape(String argument) {
        Path path = Path.of(argument.startsWith("/") ? "/" : "");
        for (String name : argument.split("/", -1)) {
            byte[] bytes = new byte[name.length()];
            for (int i = 0; i < bytes.length; i++) {
                bytes[i] = (byte) name.charAt(i);
            }
            path = bytes.length == 0 ? path : path.resolve(RawNames.toPath(bytes));
        }
        return path;
    }
}
