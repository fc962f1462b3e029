import org.jspecify.annotations.NullMarked;

/** The {@code farwire} command. It exports nothing. */
@NullMarked
@SuppressWarnings("requires-automatic") // HdrHistogram has no module descriptor.
module io.farwire.cli {
    requires static org.jspecify;
    requires io.farwire;
    requires io.farwire.verbs;
    requires info.picocli;
    requires HdrHistogram;

    opens io.farwire.cli to
            info.picocli;
    opens io.farwire.cli.bench to
            info.picocli;
    opens io.farwire.cli.doctor to
            info.picocli;
    opens io.farwire.cli.files to
            info.picocli;
    opens io.farwire.cli.run to
            info.picocli;
    opens io.farwire.cli.status to
            info.picocli;
    opens io.farwire.cli.common to
            info.picocli;

    provides System.LoggerFinder with
            io.farwire.cli.common.CoreLog;
}
