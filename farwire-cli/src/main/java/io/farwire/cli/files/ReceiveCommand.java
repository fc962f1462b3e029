package io.farwire.cli.files;

import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.cli.common.ListenerOptions;
import io.farwire.cli.common.Output;
import io.farwire.cli.common.Signals;
import io.farwire.cli.common.Terminal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code farwire receive}. */
@Command(name = "receive", description = "Stores the files that 'farwire send' sends.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class ReceiveCommand implements Callable<Integer> {
    /** What one sender can make this process hold, however slow the disk is. */
    private static final Map<String, String> BOUNDS = Map.of(
            "max-message", Integer.toString(Records.MAX_MESSAGE_BYTES),
            "max-retained", Integer.toString(3 * Records.MAX_MESSAGE_BYTES));

    @Parameters(paramLabel = "ADDRESS", description = "Where to listen, such as 0.0.0.0:7471. Port 0 picks a free one.")
    private Address address;

    @Option(names = "--into", paramLabel = "DIR", required = true, description = "Where to store. Made if missing.")
    private Path into;

    @Option(names = "--once", description = "Exit after the first sender, with 1 if its transfer failed.")
    private boolean once;

    @Option(names = "--overwrite", description = "Replace files and links that differ from what is sent.")
    private boolean overwrite;

    @Mixin
    private ListenerOptions nodeOptions;

    @Mixin
    private Output output;

    private ReceiveCommand() {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        Folder.requirePosix();
        return Signals.runStoppably(this::receive);
    }

    private int receive(CompletableFuture<Void> stop) throws IOException, InterruptedException {
        Settings settings = nodeOptions.settingsFor(address, BOUNDS);
        try (Node node = Node.open(settings)) {
            var receiver = new Receiver(into, overwrite, output);
            CompletableFuture<Boolean> succeeded;
            try (receiver;
                    Listener listener = node.listen(address.toString(), receiver)) {
                nodeOptions.announce(listener.address(), "farwire send PATH --to");
                var _ = stop.thenRun(listener::close);
                succeeded = once ? serveFirst(listener, receiver, stop) : serveAll(listener, receiver);
            }
            if (!succeeded.join()) {
                return ExitCode.SOFTWARE;
            }
            output.json(receiver.result());
            return ExitCode.OK;
        }
    }

    private static CompletableFuture<Boolean> serveFirst(
            Listener listener, Receiver receiver, CompletableFuture<Void> stop)
            throws IOException, InterruptedException {
        Connection sender = next(listener);
        if (sender == null) {
            Terminal.complain("Stopped before any sender came.");
            return CompletableFuture.completedFuture(false);
        }
        CompletableFuture<Boolean> succeeded = receiver.start(sender);
        listener.close();
        CompletableFuture.anyOf(succeeded, stop).join();
        return succeeded;
    }

    private static CompletableFuture<Boolean> serveAll(Listener listener, Receiver receiver)
            throws IOException, InterruptedException {
        for (Connection sender = next(listener); sender != null; sender = next(listener)) {
            var _ = receiver.start(sender);
        }
        return CompletableFuture.completedFuture(true);
    }

    private static @Nullable Connection next(Listener listener) throws FarwireException, InterruptedException {
        try {
            return listener.accept();
        } catch (FarwireException e) {
            if (e.code() == FarwireException.Code.CLOSED) {
                return null;
            }
            throw e;
        }
    }
}
