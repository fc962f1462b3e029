package io.farwire.cli.files;

import io.farwire.cli.common.Json;
import io.farwire.cli.common.Output;
import io.farwire.cli.common.Terminal;

/** The whole files of a transfer, their bytes, and the paths that the sender had to leave out. */
record TransferTotals(long files, long bytes, long skipped) {
    static final TransferTotals NOTHING = new TransferTotals(0, 0, 0);

    TransferTotals plus(TransferTotals other) {
        return new TransferTotals(files + other.files, bytes + other.bytes, skipped + other.skipped);
    }

    TransferTotals plusFile(long size) {
        return new TransferTotals(files + 1, bytes + size, skipped);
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
