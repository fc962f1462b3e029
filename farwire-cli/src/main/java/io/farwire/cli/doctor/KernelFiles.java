package io.farwire.cli.doctor;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads {@code /proc}, {@code /sys} and {@code /dev} beneath a root. What cannot be read is absent, as off Linux. */
record KernelFiles(Path root) {
    Path resolve(String absolute) {
        return root.resolve(absolute.substring(1));
    }

    List<String> lines(String absolute) {
        return lines(resolve(absolute));
    }

    /** The first group of the first line that matches. */
    Optional<String> find(String absolute, String regex) {
        return Pattern.compile("^" + regex + "$", Pattern.MULTILINE)
                .matcher(String.join("\n", lines(absolute)))
                .results()
                .map(match -> match.group(1))
                .findFirst();
    }

    /** The names in a folder, sorted. */
    List<String> list(String absolute) {
        try (Stream<Path> entries = Files.list(resolve(absolute))) {
            return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
        } catch (IOException | UncheckedIOException absent) {
            return List.of();
        }
    }

    static List<String> lines(Path file) {
        try {
            return Files.readAllLines(file);
        } catch (IOException absent) {
            return List.of();
        }
    }
}
