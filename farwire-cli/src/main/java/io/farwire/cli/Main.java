package io.farwire.cli;

import io.farwire.Address;
import io.farwire.cli.bench.BenchCommand;
import io.farwire.cli.bench.DemoCommand;
import io.farwire.cli.bench.ServeCommand;
import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Terminal;
import io.farwire.cli.doctor.DoctorCommand;
import io.farwire.cli.files.ReceiveCommand;
import io.farwire.cli.files.SendCommand;
import io.farwire.cli.run.RunCommand;
import io.farwire.cli.status.StatusCommand;
import io.farwire.cli.status.TopCommand;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.TypeConversionException;

/**
 * The {@code farwire} command. Its exit status is 0, 1 for a failure, or 2 for wrong usage. A subcommand reports an
 * expected failure by throwing any {@link IOException}, and wrong usage by throwing a {@link ParameterException}.
 */
@Command(
        name = "farwire",
        description = "Moves messages and files over RDMA, shared memory or TCP.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        scope = ScopeType.INHERIT)
public final class Main {
    private static final List<Class<?>> SUBCOMMANDS = List.of(
            DemoCommand.class,
            DoctorCommand.class,
            ReceiveCommand.class,
            SendCommand.class,
            ServeCommand.class,
            BenchCommand.class,
            RunCommand.class,
            StatusCommand.class,
            TopCommand.class,
            CommandLine.HelpCommand.class);

    private Main() {}

    /** Runs the command and ends the JVM. */
    public static void main(String[] arguments) {
        System.exit(commandLine(arguments).execute(arguments));
    }

    /** Knows every subcommand, unless the arguments start with one. Reading the options of all would slow each start. */
    static CommandLine commandLine(String... arguments) {
        CommandLine farwire = new CommandLine(new Main());
        for (Class<?> subcommand : subcommandsFor(arguments)) {
            // Only this constructor applies a command's model transformer.
            farwire.addSubcommand(new CommandLine(subcommand));
        }
        return farwire.setExpandAtFiles(false) // A file's name may start with '@'.
                .registerConverter(Address.class, plainly(Address::parse))
                .registerConverter(Path.class, plainly(Main::path))
                .registerConverter(RunCommand.Peers.class, plainly(RunCommand.Peers::parse))
                .setParameterExceptionHandler((wrong, _) -> explainUsage(wrong))
                .setExecutionExceptionHandler((thrown, _, _) -> explainFailure(thrown));
    }

    private static List<Class<?>> subcommandsFor(String[] arguments) {
        for (Class<?> subcommand : SUBCOMMANDS) {
            Command command = Objects.requireNonNull(subcommand.getAnnotation(Command.class));
            if (arguments.length > 0 && command.name().equals(arguments[0]) && !command.helpCommand()) {
                return List.of(subcommand);
            }
        }
        return SUBCOMMANDS;
    }

    private static Path path(String argument) {
        if (argument.isEmpty()) {
            throw new IllegalArgumentException("The path is empty.");
        }
        // The JVM has replaced each byte that it could not decode, so the path would name another file.
        String whole = argument.startsWith("/") ? argument : System.getProperty("user.dir") + argument;
        if (whole.indexOf('\uFFFD') >= 0) {
            throw new IllegalArgumentException(
                    "The locale cannot decode this path, or the current folder's. Run it with LC_ALL=C.UTF-8, or name a folder above it.");
        }
        return Path.of(argument);
    }

    /** Keeps the names of Java classes out of the complaint about a bad value. */
    private static <T> ITypeConverter<T> plainly(ITypeConverter<T> converter) {
        return text -> {
            try {
                return converter.convert(text);
            } catch (IllegalArgumentException | IOException e) {
                throw new TypeConversionException(Failure.reason(e));
            }
        };
    }

    private static int explainUsage(ParameterException wrong) {
        CommandLine command = wrong.getCommandLine();
        Terminal.complain(Failure.reason(wrong));
        if (command.getParent() == null) {
            command.usage(System.err);
        } else {
            Terminal.err("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        }
        return ExitCode.USAGE;
    }

    private static int explainFailure(Throwable thrown) {
        Throwable cause = thrown.getCause();
        switch (thrown) {
            case UncheckedIOException _, CompletionException _, ExecutionException _
            when cause != null -> explainFailure(cause);
            case IOException expected -> Terminal.complain(Failure.reason(expected));
            default -> {
                Terminal.complain("This is a bug in Farwire. Please report it, with what follows.");
                thrown.printStackTrace(System.err);
            }
        }
        return ExitCode.SOFTWARE;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = Main.class.getPackage().getImplementationVersion();
            return new String[] {"farwire " + Objects.requireNonNullElse(version, "(unpackaged)")};
        }
    }
}
