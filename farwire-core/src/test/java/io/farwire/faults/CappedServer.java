package io.farwire.faults;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Node;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A server as a newcomer would write it, with default settings. It runs until its standard input ends. */
final class CappedServer {
    static final int REPLY_BYTES = 600 * 1024;

    private CappedServer() {}

    static void main(String[] arguments) throws Exception {
        byte[] reply = new byte[REPLY_BYTES];
        try (Node node = Node.open();
                ExecutorService workers = Executors.newFixedThreadPool(4);
                Listener listener = node.listen(arguments[1], _ -> switch (arguments[0]) {
                    case "blocking" -> Handler.blocking();
                    case "workers" ->
                        Handler.forRequests((peer, request) -> {
                            long id = request.requestId();
                            workers.execute(() -> peer.reply(id, reply));
                        });
                    case "callbacks" -> new Callbacks();
                    default -> throw new IllegalArgumentException(arguments[0]);
                })) {
            Thread.startVirtualThread(() -> acceptAll(listener));
            System.out.println("listening on " + listener.address());
            System.in.readAllBytes();
        }
    }

    private static void acceptAll(Listener listener) {
        try {
            while (true) {
                Connection peer = listener.accept();
                Thread.startVirtualThread(() -> readAll(peer));
            }
        } catch (FarwireException | InterruptedException _) {
            // The listener has closed.
        }
    }

    private static void readAll(Connection peer) {
        try (peer) {
            for (Message message; (message = peer.receive()) != null; message.close()) {
                System.out.println("received " + message.length());
            }
        } catch (FarwireException | InterruptedException failure) {
            System.out.println("failed: " + failure);
        }
    }

    /** Blocks for as many seconds as a message says. Asks for the replies that a request says, and never closes one. */
    private static final class Callbacks implements Handler {
        @Override
        public void onMessage(Connection peer, Message seconds) {
            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(seconds.getByte(0)));
        }

        @Override
        public void onRequest(Connection peer, Message request) {
            leak(peer, request.requestId(), request.getInt(0));
        }

        private static void leak(Connection peer, long id, int replies) {
            if (replies == 0) {
                peer.reply(id, new byte[0]);
                return;
            }
            var _ = peer.requestAsync(new byte[1], Duration.ofMinutes(1))
                    .thenApply(Message::length)
                    .orTimeout(1, TimeUnit.MINUTES)
                    .thenRun(() -> leak(peer, id, replies - 1));
        }
    }
}
