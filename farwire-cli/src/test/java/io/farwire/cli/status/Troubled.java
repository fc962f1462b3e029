package io.farwire.cli.status;

import io.farwire.Acceptor;
import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Node;
import io.farwire.testkit.Child;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** A program with the default settings, which gets into the trouble that its argument names, and stays there until its input ends. */
final class Troubled {
    static final String HOSTILE = "\033]0;owned\007\u009b2J\nforged line\u202e";

    private Troubled() {}

    /** Returns once it is in trouble. */
    static Child start(String trouble) {
        Child child = Child.start(Child.javaCommand(List.of("-XX:TieredStopAtLevel=1"), Troubled.class, trouble));
        try {
            child.awaitLine("ready");
            return child;
        } catch (AssertionError failed) {
            child.close();
            throw failed;
        }
    }

    public static void main(String[] arguments) throws Exception {
        Node node = Node.open();
        switch (arguments[0]) {
            case "slow receiver" -> {
                Connection sender = node.connect(listen(node, _ -> Handler.blocking()));
                Thread.ofPlatform().daemon().start(() -> sendUntilBlocked(sender));
            }
            case "blocked handler" ->
                node.connect(listen(node, _ -> (_, _) -> waitForTheDatabase())).send(new byte[1]);
            case "slow handler" -> {
                Connection sender = Node.open().connect(listen(node, _ -> (_, _) -> LockSupport.parkNanos(50_000_000)));
                // They all fit the window, and take the handler five minutes.
                for (int i = 0; i < 6_000; i++) {
                    sender.send(new byte[8]);
                }
            }
            case "hostile peer" -> {
                Address server = listen(node, peer -> {
                    throw peer.refuse("No such user: " + new String(peer.greeting(), StandardCharsets.UTF_8));
                });
                node.connectAsync(server, Handler.blocking(), HOSTILE.getBytes(StandardCharsets.UTF_8))
                        .exceptionally(_ -> null)
                        .join();
            }
            default -> throw new IllegalArgumentException(arguments[0]);
        }
        System.out.println("ready");
        System.in.transferTo(OutputStream.nullOutputStream());
        // The node is left open, as many a program leaves it.
        System.exit(0);
    }

    private static Address listen(Node node, Acceptor acceptor) throws FarwireException {
        Address address = node.listen("127.0.0.1:0", acceptor).address();
        System.out.println("listening on " + address);
        return address;
    }

    private static void sendUntilBlocked(Connection sender) {
        try {
            for (int i = 0; i < 100_000; i++) {
                sender.send(new byte[1024]);
            }
        } catch (FarwireException | InterruptedException _) {
            // The test is over.
        }
    }

    private static void waitForTheDatabase() {
        new CompletableFuture<Void>().join();
    }
}
