package io.farwire.cli.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import io.farwire.cli.common.Failure;
import io.farwire.cli.common.NodeOptions;
import io.farwire.cli.common.RawNames;
import io.farwire.internal.runtime.config.parse.IpNetwork;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * Checks the options of {@code farwire run}, and answers the launcher with a few lines of shell. The launcher then
 * becomes the command, which a JVM cannot. The command's words never pass through Java, whose decoding loses bytes.
 */
@Command(
        name = "run",
        description = "Runs an unmodified Java program with its NIO sockets to some networks on Farwire.",
        footer = "A key guards only the move to Farwire. A peer without it still connects, by plain TCP.",
        showEndOfOptionsDelimiterInUsageHelp = true,
        modelTransformer = RunCommand.OptionsFirst.class)
public final class RunCommand implements Callable<Integer> {
    /** The system property in which the launcher says where it reads the answer. */
    private static final String SCRIPT = "launcher.script";

    /** The networks that one {@code --peers} names. */
    public record Peers(List<IpNetwork> networks) {
        public static Peers parse(String text) {
            return new Peers(
                    Stream.of(text.split(",", -1)).map(IpNetwork::parse).toList());
        }
    }

    @Option(
            names = "--peers",
            required = true,
            paramLabel = "CIDR[,CIDR...]",
            description = "The networks whose connections move to Farwire, if the other end runs it too.")
    private List<Peers> peers = new ArrayList<>();

    @Mixin
    private NodeOptions node = new NodeOptions();

    @Parameters(arity = "1..*", paramLabel = "COMMAND", description = "Java, or any program that starts it.")
    private List<String> command = new ArrayList<>();

    @Override
    public Integer call() throws IOException {
        node.settings(); // Reads the key file, so that a bad one is found now.
        String answer = System.getProperty(SCRIPT);
        if (answer == null) {
            throw new Failure("Only the launcher can run a command. Start it as bin/farwire run.");
        }
        Files.writeString(Path.of(answer), script(), ISO_8859_1);
        return ExitCode.OK;
    }

    private String script() {
        String networks = peers.stream()
                .flatMap(option -> option.networks().stream())
                .map(IpNetwork::toString)
                .collect(joining(","));
        String keyFile = node.keyFile()
                .map(file -> export("FARWIRE_KEY_FILE", new String(RawNames.bytes(file), ISO_8859_1)))
                .orElse("");
        return export("FARWIRE_PEERS", networks) + keyFile + "set -- \"${@: -" + command.size() + "}\"\n";
    }

    private static String export(String name, String value) {
        return "export " + name + "='" + value.replace("'", "'\\''") + "'\n";
    }

    /** Everything from the command's first word on is the command's, with or without {@code --} before it. */
    static final class OptionsFirst implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec run) {
            run.parser().stopAtPositional(true);
            return run;
        }
    }
}
