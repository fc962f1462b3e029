package io.farwire.cli.files;

import io.farwire.Address;
import io.farwire.Node;
import io.farwire.cli.common.ClientOptions;
import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Json;
import io.farwire.cli.common.Output;
import io.farwire.cli.common.RawNames;
import io.farwire.cli.common.Terminal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code farwire send}. */
@Command(name = "send", description = "Sends files and folders to 'farwire receive', and waits until they are stored.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class SendCommand implements Callable<Integer> {
    private static final String STANDARD_INPUT = "-";

    @Parameters(
            paramLabel = "PATH",
            arity = "1..*",
            description = "Each is stored under its own last name. '-' is standard input.")
    private List<Path> paths;

    @Option(names = "--to", paramLabel = "ADDRESS", required = true, description = "Where the receiver listens.")
    private Address to;

    @Option(
            names = "--follow-links",
            description = "Send what symbolic links point to, and each hard link as a file of its own.")
    private boolean followLinks;

    @Option(
            names = "--exclude",
            paramLabel = "PATTERN",
            converter = Exclusion.Converter.class,
            description = "Leave out what matches, such as '*.tmp', 'build/' or '/SENT-FOLDER/build'. May be repeated.")
    private List<Exclusion> exclusions = new ArrayList<>();

    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "What to store standard input as. The default is 'stdin'.")
    private @Nullable Path inputName;

    @Spec
    private CommandSpec spec;

    @Mixin
    private ClientOptions nodeOptions;

    @Mixin
    private Output output;

    private SendCommand() {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        Folder.requirePosix();
        var sources = new Sources(roots(), followLinks, exclusions);
        try (Node node = Node.open(nodeOptions.settings());
                var outgoing = new SenderConnection(node, to)) {
            Json result = output.transport(outgoing.connection());
            long start = System.nanoTime();
            TransferTotals sent = send(sources, outgoing);
            long nanos = System.nanoTime() - start;
            output.text("Sent " + sent.describe(nanos) + ".");
            if (sent.flawed() > 0) {
                throw new Failure(
                        "Could not copy " + Terminal.count(sent.flawed(), "path") + " faithfully. The rest is stored.");
            }
            output.json(sent.addTo(Output.addPaths(result, outgoing.connection()), nanos));
        }
        return ExitCode.OK;
    }

    /** Returns once the receiver has stored everything that could be read. */
    static TransferTotals send(Sources sources, SenderConnection outgoing) throws IOException {
        try (var progress = new ProgressBar(sources, outgoing.destination())) {
            outgoing.listen(progress::warn, sources::closeInputs);
            TransferTotals sent = new TreeReader(new RecordWriter(outgoing), new AnswerReader(outgoing), progress)
                    .send(sources, outgoing.destination());
            progress.awaitingReceiver();
            return sent.plusFlawed(outgoing.awaitStored());
        }
    }

    private List<Sources.Root> roots() {
        // A Path has lost the slash at its end.
        List<String> typed = spec.positionalParameters().getFirst().originalStringValues();
        if (inputName != null && !typed.contains(STANDARD_INPUT)) {
            throw new ParameterException(spec.commandLine(), "--name is for standard input. Give '-' as a path.");
        }
        List<Sources.Root> roots = new ArrayList<>();
        for (int i = 0; i < paths.size(); i++) {
            String path = typed.get(i);
            roots.add(
                    path.equals(STANDARD_INPUT) ? standardInput() : new Sources.Tree(paths.get(i), path.endsWith("/")));
        }
        return roots;
    }

    private Sources.Input standardInput() {
        Path name = Objects.requireNonNullElse(inputName, Path.of("stdin"));
        String text = name.toString();
        if (text.contains("/")
                || text.equals(".")
                || text.equals("..")
                || RawNames.lastName(name).length > Records.MAX_NAME_BYTES) {
            throw new ParameterException(spec.commandLine(), "--name takes the name of one file, such as backup.tar.");
        }
        return new Sources.Input(name, new StandardInput());
    }
}
