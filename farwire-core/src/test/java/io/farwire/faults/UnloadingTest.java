package io.farwire.faults;

import static io.farwire.contract.Outcomes.await;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Acceptor;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.contract.Contract;
import io.farwire.contract.OnEachTransport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.verbs.Verbs;
import java.lang.foreign.Arena;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.logging.LogManager;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A node inside a program that loads and unloads code: what has been closed keeps nothing alive. */
class UnloadingTest extends Contract {
    private static final InheritableThreadLocal<Object> INHERITED = new InheritableThreadLocal<>();

    @OnEachTransport
    void aNodeKeepsNothingOfTheThreadThatUsedItFirst() throws Exception {
        configure();

        assertCollected(runAsPlugIn(() -> {
            assertLives(pair());
            Listener listener = listen(_ -> Handler.blocking());
            return checked(clientNode.connect(
                    testTransport.address("localhost", listener.address().port())));
        }));
    }

    private static Map<String, Reference<?>> runAsPlugIn(Callable<?> work) throws Exception {
        try (URLClassLoader loader = new URLClassLoader(new URL[0])) {
            Object value = new Object();
            ThreadGroup group = new ThreadGroup("plug-in");
            FutureTask<?> task = new FutureTask<>(() -> {
                INHERITED.set(value);
                return work.call();
            });
            Thread thread = new Thread(group, task);
            thread.setContextClassLoader(loader);
            thread.start();
            await(task);
            return Map.of(
                    "class loader", new WeakReference<>(loader),
                    "thread local", new WeakReference<>(value),
                    "thread group", new WeakReference<>(group));
        }
    }

    @OnEachTransport
    void aClosedListenerKeepsNoAcceptorThoughItsConnectionsGoOn() throws Exception {
        List<Object> kept = new ArrayList<>();

        assertCollected(Map.of("acceptor", closeListener(kept)));

        assertLives((Pair) kept.getLast());
    }

    private Reference<?> closeListener(List<Object> kept) throws Exception {
        Acceptor acceptor = new Application(Handler.blocking());
        try (Listener listener = listen(acceptor)) {
            kept.add(new Pair(connect(listener, Handler.blocking()), checked(listener.accept(DEADLINE))));
        }
        return new WeakReference<>(acceptor);
    }

    /** The test keeps both connections, as it does all. */
    @OnEachTransport
    void aClosedConnectionKeepsNoHandler() throws Exception {
        assertCollected(closeConnection());
    }

    private Map<String, Reference<?>> closeConnection() throws Exception {
        Application client = new Application(null);
        Application server = new Application(null);
        try (Listener listener = listen(new Application(server))) {
            connect(listener, client).close();
        }
        return Map.of("client's handler", new WeakReference<>(client), "server's handler", new WeakReference<>(server));
    }

    private final class Application implements Acceptor, Handler {
        private final Handler forPeers;

        Application(Handler forPeers) {
            this.forPeers = forPeers;
        }

        @Override
        public Handler accept(Applicant peer) {
            return forPeers;
        }

        @Override
        public void onOpen(Connection connection) {
            checked(connection);
        }

        @Override
        public void onMessage(Connection connection, Message message) {}
    }

    /** The JDK caches method handles through soft references, which it gives up only when it needs the memory. */
    @Test
    void farwiresOwnClassesKeepNothingOfTheirFirstCallerAndGoWithTheirLastNode() throws Exception {
        try (Child child = Child.start(Child.javaCommand(List.of("-XX:SoftRefLRUPolicyMSPerMB=0"), OwnCopy.class))) {
            child.awaitSuccess();
        }
    }

    static final class OwnCopy {
        private OwnCopy() {}

        public static void main(String[] arguments) throws Exception {
            // The JDK's logging makes its shutdown hook in the thread group of whoever logs first.
            var _ = LogManager.getLogManager();
            assertCollected(Map.of("Farwire's class loader", useOwnCopy()));
        }
    }

    private static Reference<?> useOwnCopy() throws Exception {
        URL[] code = Stream.of(Node.class, Verbs.class, Program.class)
                .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                .toArray(URL[]::new);
        try (URLClassLoader loader = new URLClassLoader(code, ClassLoader.getPlatformClassLoader())) {
            Callable<?> program = (Callable<?>)
                    loader.loadClass(Program.class.getName()).getConstructor().newInstance();
            assertCollected(runAsPlugIn(() ->
                    assertThat(program.call()).as("threads after the close").isEqualTo(List.of())));
            return new WeakReference<>(loader);
        }
    }

    /** Uses a node, and returns the names of its threads that outlive the close. */
    public static final class Program implements Callable<List<String>> {
        @Override
        public List<String> call() throws FarwireException, InterruptedException {
            Set<Thread> threads;
            Set<Thread> before = Thread.getAllStackTraces().keySet();
            try (Arena arena = Arena.ofShared();
                    Node node = Node.open()) {
                Handler echo =
                        Handler.forRequests((peer, request) -> peer.reply(request.requestId(), request.segment()));
                int port = node.listen("127.0.0.1:0", _ -> echo).address().port();
                node.borrowRegion(arena.allocate(8));
                for (String scheme : List.of("tcp://", "shm://")) {
                    node.connect(scheme + "localhost:" + port)
                            .request(new byte[1], Duration.ofMinutes(2))
                            .close();
                }
                threads = new HashSet<>(Thread.getAllStackTraces().keySet());
            }
            return threads.stream()
                    .filter(thread -> thread.isAlive() && !before.contains(thread))
                    .map(Thread::getName)
                    .filter(name -> name.startsWith("farwire"))
                    .toList();
        }
    }

    private static void assertCollected(Map<String, Reference<?>> references) {
        references.forEach(
                (name, reference) -> Await.until("the " + name + " to be collected", Duration.ofSeconds(30), () -> {
                    System.gc();
                    return reference.refersTo(null);
                }));
    }
}
