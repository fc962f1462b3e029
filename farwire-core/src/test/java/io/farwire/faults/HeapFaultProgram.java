package io.farwire.faults;

import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.RemoteRegion;
import io.farwire.Settings;
import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.testkit.Await;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Fails each allocation of a conversation in turn. The conversation may break off, but it must end, must not pass a loss
 * off as a success, and must leave both nodes able to hold the next one. {@link HeapFaults} has to load this class.
 */
public final class HeapFaultProgram {
    private static final List<Integer> SIZES = List.of(100, 16 * KIB, 300 * KIB);
    private static final Duration TIMEOUT = Duration.ofSeconds(3);
    private static final long HANG_SECONDS = 60;

    private final Node server;
    private final Node client;
    private final Listener listener;
    private final FileChannel file;
    private volatile Service service = new Service();

    private HeapFaultProgram(String address, FileChannel file) throws FarwireException {
        this.file = file;
        Settings.Builder settings = Settings.builder().waitPolicy(WaitPolicy.SLEEP);
        for (String name : List.of("connect", "idle", "close", "revoke")) {
            settings.set(name + "-timeout", TIMEOUT.toMillis() + " ms");
        }
        server = Node.open(settings.build());
        client = Node.open(settings.build());
        var _ = server.allocateRegion(4096).announceToAll(1, 0, 4096, Access.values());
        listener = server.listen(address, _ -> service);
    }

    /** Prints a line for each site that is not survived, and last how many were struck. */
    public static void run(String address) throws Exception {
        Path path = Files.write(Files.createTempFile("reply", null), new byte[100]);
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.DELETE_ON_CLOSE)) {
            HeapFaultProgram trial = new HeapFaultProgram(address, file);
            trial.converse();
            int struck = 0;
            for (int site : HeapFaults.reached()) {
                HeapFaults.arm(site);
                try {
                    struck += trial.survive() ? 1 : 0;
                } catch (ExecutionException | TimeoutException failure) {
                    System.out.println("Not survived: " + HeapFaults.describe(site) + ": " + failure);
                    trial = new HeapFaultProgram(address, file);
                }
            }
            HeapFaultProgram last = trial;
            within(() -> {
                last.client.close();
                last.server.close();
                return true;
            });
            System.out.println("Struck " + struck);
        }
    }

    /** Returns whether the armed allocation was reached. */
    private boolean survive() throws InterruptedException, ExecutionException, TimeoutException {
        return within(() -> {
            try {
                converse();
            } catch (FarwireException | UncheckedIOException _) {
                // It was told.
            }
            boolean struck = HeapFaults.disarm();
            if (struck) {
                converse();
            }
            Await.until(
                    "the connections' end",
                    () -> server.stats().get(Metric.CONNECTIONS)
                                    + client.stats().get(Metric.CONNECTIONS)
                            == 0);
            return struck;
        });
    }

    private static boolean within(Callable<Boolean> work)
            throws InterruptedException, ExecutionException, TimeoutException {
        FutureTask<Boolean> task = new FutureTask<>(work);
        Thread.ofPlatform().name("application").daemon().start(task);
        return task.get(HANG_SECONDS, TimeUnit.SECONDS);
    }

    private void converse() throws FarwireException, InterruptedException {
        Service peer = new Service();
        service = peer;
        try (Connection connection = client.connect(listener.address())) {
            for (int size : SIZES) {
                try (Message reply = connection.request(payload(size, size), TIMEOUT)) {
                    assertPayload(reply.segment(), size, size);
                }
            }
            connection.request(new byte[0], TIMEOUT).close();
            RemoteRegion region = await(connection.lookup(1));
            try (Buffer buffer = client.buffer(4096)) {
                await(region.read(0, buffer));
                await(region.write(0, buffer));
            }
            await(region.fetchAndAdd(0, 1));
            for (int size : SIZES) {
                connection.send(payload(size, size));
            }
            for (int size : SIZES) {
                try (Message echo = connection.receive(TIMEOUT)) {
                    assertPayload(Objects.requireNonNull(echo).segment(), size, size);
                }
            }
            connection.send(payload(1, 1));
        }
        if (!peer.gotTheLast) {
            throw new AssertionError("close() returned normally, and the last message was lost.");
        }
    }

    private static <T> T await(CompletableFuture<T> future) throws FarwireException, InterruptedException {
        return Failures.await(future);
    }

    private final class Service implements Handler {
        volatile boolean gotTheLast;

        @Override
        public void onMessage(Connection connection, Message message) {
            if (message.length() == 1) {
                gotTheLast = true;
            } else {
                var _ = connection.trySend(message);
            }
        }

        @Override
        public void onRequest(Connection connection, Message request) {
            if (request.length() == 0) {
                var _ = connection.replyFile(request.requestId(), file, 0, 100);
            } else {
                connection.reply(request.requestId(), request.segment());
            }
        }

        @Override
        public void onError(Connection connection, Throwable error) {
            connection.abort();
        }
    }
}
