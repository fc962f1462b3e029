package io.farwire.cli.status;

import java.util.ArrayList;
import java.util.List;

/** Text in columns, with notes between the rows. */
final class Table {
    private static final String GAP = "  ";

    /** A note is a row of one cell, which sets no width. */
    private final List<List<String>> rows = new ArrayList<>();

    private final int[] widths;

    Table(String... headings) {
        widths = new int[headings.length];
        row(headings);
    }

    void row(String... cells) {
        for (int column = 0; column < cells.length; column++) {
            widths[column] = Math.max(widths[column], cells[column].length());
        }
        rows.add(List.of(cells));
    }

    void note(String text) {
        rows.add(List.of(GAP + text));
    }

    List<String> lines() {
        return rows.stream().map(this::line).toList();
    }

    private String line(List<String> cells) {
        var line = new StringBuilder();
        for (int column = 0; column < cells.size() - 1; column++) {
            line.append(cells.get(column))
                    .repeat(' ', widths[column] - cells.get(column).length())
                    .append(GAP);
        }
        return line.append(cells.getLast()).toString().stripTrailing();
    }
}
