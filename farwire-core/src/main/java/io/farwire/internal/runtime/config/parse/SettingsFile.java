package io.farwire.internal.runtime.config.parse;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a settings file. {@link java.util.Properties} would lose the line numbers, let the last of two duplicates
 * win unseen, and eat the backslashes of a Windows path.
 */
public final class SettingsFile {
    private static final Pattern ASSIGNMENT = Pattern.compile("([^= ]+) *= *(.*)", Pattern.DOTALL);
    /** A value, with any hash inside its quotes, before a comment. */
    private static final Pattern COMMENTED = Pattern.compile("(\"[^\"]*\" *|'[^']*' *|(?![\"']).*?)(?:^| )#.*");
    /** A line with no equals sign, or only base64's padding, before any comment. */
    private static final Pattern NO_VALUE = Pattern.compile("[^=]*=*(?: +[#;].*)?");

    private SettingsFile() {}

    public static Map<Setting<?>, GivenValue<?>> read(Path file) {
        String name = UserText.printable(file.toString());
        String content = new String(SmallFile.read(file, "settings file"), UTF_8);
        if (!SmallFile.isText(content)) {
            throw SmallFile.notUtf8("settings file", name);
        }
        Map<Setting<?>, GivenValue<?>> values = new HashMap<>();
        List<String> lines = content.lines().map(UserText::tidy).toList();
        int next = 0;
        while (next < lines.size()) {
            StringBuilder line = new StringBuilder(lines.get(next++));
            String source = "line " + next + " of " + name;
            if (isSkipped(line)) {
                continue;
            }
            while (line.toString().endsWith("\\") && next < lines.size()) {
                line.deleteCharAt(line.length() - 1);
                checkContinuation(line, lines.get(next), "line " + next + " of " + name);
                line.append(lines.get(next++));
            }
            beside(file, readLine(line.toString(), source)).addTo(values);
        }
        return values;
    }

    private static boolean isSkipped(CharSequence line) {
        return line.isEmpty() || line.charAt(0) == '#';
    }

    /** A comment that ends in a backslash would swallow the next setting, which may be the key file. */
    private static void checkContinuation(CharSequence start, String following, String source) {
        Matcher parts = ASSIGNMENT.matcher(start);
        if (!parts.matches() || isSkipped(following)) {
            return;
        }
        String twoWays = "The backslash that ends " + source + " can be read in two ways: ";
        if (COMMENTED.matcher(parts.group(2)).matches()) {
            throw new IllegalArgumentException(twoWays + "the next line continues the comment, or it is no comment."
                    + " For the first, start that line with #. For the second, remove the backslash or the comment.");
        }
        if (SettingNames.find(parts.group(1)).equals(Optional.of(AllSettings.RDMA_INTERFACES))
                && parts.group(2).matches(".*\\w")
                && following.matches("\\w.*")) {
            throw new IllegalArgumentException(twoWays + "the next line continues a name, or it starts another."
                    + " For the first, write the name on one line. For the second, put a comma before the backslash.");
        }
    }

    private static GivenValue<?> readLine(String line, String source) {
        Matcher parts = ASSIGNMENT.matcher(line);
        // Such a line is not repeated in the message: it may be a secret, in a file that was named by mistake.
        if (!parts.matches()
                || (NO_VALUE.matcher(line).matches()
                        && SettingNames.find(parts.group(1)).isEmpty())) {
            throw new IllegalArgumentException(
                    "Cannot understand " + source + ". Write name = value, or start a comment with #.");
        }
        Setting<?> key = SettingNames.require(parts.group(1), source);
        Matcher commented = COMMENTED.matcher(parts.group(2));
        String value = commented.matches() ? commented.group(1) : parts.group(2);
        AmbiguousValues.checkInFile(key, value, source);
        return GivenValue.read(key, value, source);
    }

    /** A path in a file starts from that file's folder, wherever the process was started. */
    private static GivenValue<?> beside(Path file, GivenValue<?> value) {
        int place = AllSettings.CREDENTIAL_FILES.indexOf(value.key());
        return value.value() instanceof Optional<?> given && given.orElse(null) instanceof Path path
                ? new GivenValue<>(
                        AllSettings.CREDENTIAL_FILES.get(place), Optional.of(file.resolveSibling(path)), value.source())
                : value;
    }
}
