package io.farwire.cli.files;

import io.farwire.cli.common.Json;
import io.farwire.cli.common.Output;
import io.farwire.cli.common.Terminal;

/** The whole files of a transfer, their bytes, and the paths that the sender had to leave out. */
record Tally(long files, long bytes, long skipped) {
    static final Tally NOTHING = new Tally(0, 0, 0);

    Tally plus(Tally other) {
        return new Tally(files + other.files, bytes + other.bytes, skipped + other.skipped);
    }

    Tally plusFile(long size) {
        return new Tally(files + 1, bytes + size, skipped);
    }

    Json addTo(Json result, long nanos) {
        return result.put("files", files).put("bytes", bytes).put("bytes_per_s", Output.perSecond(bytes, nanos));
    }

    String describe(long nanos) {
        return "%s, %s, in %s (%s/s)"
                .formatted(
                        Terminal.count(files, "file"),
                        Terminal.size((double) bytes),
                        Terminal.time(nanos),
                        Terminal.size((double) Output.perSecond(bytes, nanos)));
    }
}
