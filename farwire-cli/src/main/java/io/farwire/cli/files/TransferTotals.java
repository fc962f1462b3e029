package io.farwire.cli.files;

import io.farwire.cli.common.Json;
import io.farwire.cli.common.Output;
import io.farwire.cli.common.Terminal;

/**
 * What a transfer did.
 *
 * @param files those whose content was sent and stored
 * @param bytes the data that moved for them, which leaves out holes and what was resumed
 * @param resumed the bytes of those files that an earlier transfer had left
 * @param unchanged files whose content was there already
 * @param flawed paths that were left out, or that lost something on the way
 */
record TransferTotals(long files, long bytes, long resumed, long unchanged, long flawed) {
    static final TransferTotals NOTHING = new TransferTotals(0, 0, 0, 0, 0);

    TransferTotals plus(TransferTotals other) {
        return new TransferTotals(
                files + other.files,
                bytes + other.bytes,
                resumed + other.resumed,
                unchanged + other.unchanged,
                flawed + other.flawed);
    }

    TransferTotals plusFile(long moved, long kept) {
        return new TransferTotals(files + 1, bytes + moved, resumed + kept, unchanged, flawed);
    }

    TransferTotals plusUnchanged() {
        return new TransferTotals(files, bytes, resumed, unchanged + 1, flawed);
    }

    TransferTotals plusFlawed(long paths) {
        return new TransferTotals(files, bytes, resumed, unchanged, flawed + paths);
    }

    Json addTo(Json result, long nanos) {
        return result.put("files", files)
                .put("unchanged", unchanged)
                .put("bytes", bytes)
                .put("resumed_bytes", resumed)
                .put("bytes_per_s", Output.perSecond(bytes, nanos));
    }

    String describe(long nanos) {
        return "%s, %s, in %s (%s/s)%s%s"
                .formatted(
                        Terminal.count(files, "file"),
                        Terminal.size((double) bytes),
                        Terminal.time(nanos),
                        Terminal.size((double) Output.perSecond(bytes, nanos)),
                        resumed == 0 ? "" : ", resuming after " + Terminal.size((double) resumed),
                        unchanged == 0 ? "" : ", and found " + Terminal.count(unchanged) + " already there");
    }
}
