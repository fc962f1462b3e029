package io.farwire.internal.status;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A process as {@code /proc} shows it.
 *
 * @param user its effective user id
 * @param name its process id as it sees it itself, and when it started. No later process has the same, nor one in another container
 */
public record ProcessIdentity(int user, String name) {
    private static final Pattern USER = Pattern.compile("^Uid:\\s+\\d+\\s+(\\d+)", Pattern.MULTILINE);
    private static final Pattern INNERMOST_PID = Pattern.compile("(?s).*\n(?:NSpid|Pid):[\\t\\d]*\\t(\\d+)\n");

    /** It is field 22. Field 2 is the program's name in brackets, and may hold anything. */
    private static final Pattern START_TIME = Pattern.compile("(?s).*\\)(?: \\S+){19} (\\d+) ");

    /**
     * Takes a process id, or {@code self}.
     *
     * @throws NoSuchFileException if there is no such process, or this is not Linux
     */
    public static ProcessIdentity of(String pid) throws IOException {
        String status = Files.readString(Path.of("/proc", pid, "status"), StandardCharsets.ISO_8859_1);
        String stat = Files.readString(Path.of("/proc", pid, "stat"), StandardCharsets.ISO_8859_1);
        return new ProcessIdentity(
                Integer.parseUnsignedInt(find(USER, status)),
                find(INNERMOST_PID, status) + "-" + find(START_TIME, stat));
    }

    private static String find(Pattern field, String text) throws IOException {
        Matcher found = field.matcher(text);
        if (!found.find()) {
            throw new IOException("/proc does not describe the process in the usual way");
        }
        return found.group(1);
    }
}
