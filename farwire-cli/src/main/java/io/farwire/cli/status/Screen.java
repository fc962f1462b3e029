package io.farwire.cli.status;

import io.farwire.internal.runtime.config.parse.UserText;
import java.util.List;
import java.util.stream.Collectors;

/** What to print for one view of {@code top}. */
final class Screen {
    private static final String WRAP_OFF = "\033[?7l";
    private static final String WRAP_ON = "\033[?7h";
    private static final String CLEAR_LINE = "\033[K";
    private static final String CLEAR_BELOW = "\033[J";
    private static final int MOST_ROWS = 200;

    private Screen() {}

    /** For a terminal of any size. That cuts long lines itself, and puts the rows beyond its last on the last, which ends up blank. */
    static String redraw(List<String> lines) {
        var screen = new StringBuilder(WRAP_OFF);
        int rows = Math.min(lines.size(), MOST_ROWS);
        for (int row = 0; row < rows; row++) {
            screen.append(startOf(row)).append(CLEAR_LINE).append(UserText.printable(lines.get(row)));
        }
        return screen.append(startOf(rows)).append(CLEAR_BELOW).append(WRAP_ON).toString();
    }

    private static String startOf(int row) {
        return "\033[" + (row + 1) + ";1H";
    }

    /** For a file or a pipe. */
    static String append(List<String> lines) {
        return lines.stream().map(UserText::printable).collect(Collectors.joining("\n", "", "\n\n"));
    }
}
