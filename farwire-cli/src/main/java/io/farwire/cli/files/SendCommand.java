package io.farwire.cli.files;

import io.farwire.Address;
import io.farwire.Node;
import io.farwire.cli.common.ClientOptions;
import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Json;
import io.farwire.cli.common.Output;
import io.farwire.cli.common.Terminal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code farwire send}. */
@Command(name = "send", description = "Sends files and folders to 'farwire receive', and waits until they are stored.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class SendCommand implements Callable<Integer> {
    @Parameters(paramLabel = "PATH", arity = "1..*", description = "Each is stored under its own last name.")
    private List<Path> paths;

    @Option(names = "--to", paramLabel = "ADDRESS", required = true, description = "Where the receiver listens.")
    private Address to;

    @Mixin
    private ClientOptions nodeOptions;

    @Mixin
    private Output output;

    private SendCommand() {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        Folder.requirePosix();
        var sources = new Sources(paths);
        try (Node node = Node.open(nodeOptions.settings());
                var outgoing = new SenderConnection(node, to)) {
            Json result = output.transport(outgoing.connection());
            long start = System.nanoTime();
            TransferTotals sent = send(sources, outgoing);
            long nanos = System.nanoTime() - start;
            output.text("Sent " + sent.describe(nanos) + ".");
            if (sent.skipped() > 0) {
                throw new Failure("Skipped " + Terminal.count(sent.skipped(), "path") + ". The rest is stored.");
            }
            output.json(sent.addTo(Output.addPaths(result, outgoing.connection()), nanos));
        }
        return ExitCode.OK;
    }

    /** Returns once the receiver has stored everything that could be read. */
    static TransferTotals send(Sources sources, SenderConnection outgoing) throws IOException {
        try (var progress = new ProgressBar(sources, outgoing.destination())) {
            TransferTotals sent =
                    new TreeReader(new RecordWriter(outgoing), progress).send(sources, outgoing.destination());
            progress.awaitingReceiver();
            outgoing.awaitStored();
            return sent;
        }
    }
}
