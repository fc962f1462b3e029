package io.farwire.cli.files;

import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.regex.PatternSyntaxException;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/**
 * One {@code --exclude}: a glob that is matched against the end of a path as it would be stored. A slash at its start
 * asks for the whole path, and one at its end for a folder.
 */
record Exclusion(PathMatcher glob, boolean anchored, boolean foldersOnly) {
    static final class Converter implements ITypeConverter<Exclusion> {
        @Override
        public Exclusion convert(String pattern) {
            return parse(pattern);
        }
    }

    static Exclusion parse(String pattern) {
        String glob = pattern.replaceAll("^(\\.?/)+|/+$", "");
        if (glob.isEmpty()) {
            throw new TypeConversionException("The pattern is empty. Give one such as '*.tmp'.");
        }
        try {
            return new Exclusion(
                    FileSystems.getDefault().getPathMatcher("glob:" + glob),
                    pattern.startsWith("/") || pattern.startsWith("./"),
                    pattern.endsWith("/"));
        } catch (PatternSyntaxException e) {
            throw new TypeConversionException("'%s' is not a pattern: %s. A backslash makes the next character plain."
                    .formatted(pattern, e.getDescription()));
        }
    }

    boolean matches(Path stored) {
        int names = stored.getNameCount();
        for (int first = 0; first < (anchored ? 1 : names); first++) {
            if (glob.matches(stored.subpath(first, names))) {
                return true;
            }
        }
        return false;
    }
}
