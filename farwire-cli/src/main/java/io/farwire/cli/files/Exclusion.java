package io.farwire.cli.files;

import java.nio.file.Path;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/**
 * One {@code --exclude}: a glob that is matched against the end of a path as it would be stored. A slash at its start
 * asks for the whole path, and one at its end for a folder.
 */
record Exclusion(Pattern glob, boolean anchored, boolean foldersOnly) {
    /** An escaped character, a set, a list of choices, a wildcard, or a plain character. */
    private static final Pattern TOKEN =
            Pattern.compile("\\\\(.)|\\[(!?)([^]/]+)]|\\{((?:\\\\.|[^{}\\\\])*)}|\\*\\*|.", Pattern.DOTALL);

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
                    Pattern.compile(toRegex(glob), Pattern.DOTALL),
                    pattern.startsWith("/") || pattern.startsWith("./"),
                    pattern.endsWith("/"));
        } catch (PatternSyntaxException e) {
            throw new TypeConversionException("'%s' is not a pattern: %s. A backslash makes the next character plain."
                    .formatted(pattern, e.getDescription()));
        }
    }

    /** The JDK's own globs would do, but that their {@code **} stops at a line break in a name. */
    private static String toRegex(String glob) {
        return TOKEN.matcher(glob).replaceAll(token -> Matcher.quoteReplacement(toRegex(token)));
    }

    private static String toRegex(MatchResult token) {
        if (token.group(1) != null) {
            return Pattern.quote(token.group(1));
        }
        if (token.group(3) != null) {
            String members = token.group(3).replaceAll("[\\\\^&\\[]", "\\\\$0");
            return "(?!/)[" + (token.group(2).isEmpty() ? "" : "^") + members + "]";
        }
        if (token.group(4) != null) {
            return Stream.of(token.group(4).split("(?<!\\\\),", -1))
                    .map(Exclusion::toRegex)
                    .collect(Collectors.joining("|", "(?:", ")"));
        }
        return switch (token.group()) {
            case "**" -> ".*";
            case "*" -> "[^/]*";
            case "?" -> "[^/]";
            case "[", "{", "\\" -> throw new PatternSyntaxException(token.group() + " is not finished", "", -1);
            default -> Pattern.quote(token.group());
        };
    }

    boolean matches(Path stored) {
        int names = stored.getNameCount();
        for (int first = 0; first < (anchored ? 1 : names); first++) {
            if (glob.matcher(stored.subpath(first, names).toString()).matches()) {
                return true;
            }
        }
        return false;
    }
}
