package io.farwire.faults;

import static io.farwire.contract.Outcomes.assertCode;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.farwire.Connection;
import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import io.farwire.verbs.Verbs;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;

/** The programs of {@link ShortProcessTest}, which have the default settings and the JDK's default logger. */
final class ShortProcess {
    static final int DESCRIPTORS = 256;

    private static final Deque<FileInputStream> HOARD = new ArrayDeque<>();

    private ShortProcess() {}

    static void main(String[] arguments) throws Exception {
        try {
            switch (arguments[0]) {
                case "beforeOpen" -> beforeOpen();
                case "beforeFirstUse" -> beforeFirstUse(Settings.builder());
                case "beforeFirstUseWithKey" ->
                    beforeFirstUse(Settings.builder().key(new byte[32]));
                case "beforeFirstUseWithoutNativeCalls" ->
                    beforeFirstUse(Settings.builder().set("native", "false"));
                case "serveWithFewDescriptors" -> serveWithFewDescriptors();
                case "loggerThrows" -> loggerThrows();
                case "noThreadForLoop" -> noThreadForLoop();
                case "noThreadForWorker" -> noThreadForWorker();
                case "noMemoryFiles" -> noMemoryFiles();
                default -> throw new IllegalArgumentException(arguments[0]);
            }
        } catch (Exception | Error failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    private static void beforeOpen() throws Exception {
        hoard();
        UncheckedIOException failure = null;
        try {
            Node.open().close();
        } catch (UncheckedIOException thrown) {
            failure = thrown;
        }
        release(DESCRIPTORS);
        assertThat(failure).hasMessageContaining("ulimit -n");
        assertCode((FarwireException) failure.getCause(), Code.LOCAL_ERROR);
        try (Node node = Node.open()) {
            report(node);
        }
    }

    /** Each step of a first listen and a first connect meets the shortage, as descriptors come back one by one. */
    private static void beforeFirstUse(Settings.Builder settings) throws Exception {
        try (Node node = Node.open(settings.build())) {
            hoard();
            Listener listener = null;
            for (int spare = 0; spare < 12; spare++, release(1)) {
                try {
                    listener = listener == null ? listen(node) : listener;
                } catch (FarwireException failure) {
                    System.out.println("listen: " + failure.code());
                    continue;
                }
                CompletableFuture<Connection> connect =
                        node.connectAsync("localhost:" + listener.address().port(), Handler.blocking());
                for (int waits = 0; waits < 30 && !connect.isDone(); waits++) {
                    Thread.sleep(10);
                }
                if (!connect.cancel(false) && !connect.isCompletedExceptionally()) {
                    connect.resultNow().close();
                }
            }
            release(DESCRIPTORS);
            report(node);
        }
    }

    private static void report(Node node) throws Exception {
        System.out.println("serves over " + visit(node, listen(node)).transport());
        System.out.println("RDMA: " + Verbs.unavailableReason());
        System.getLogger("program").log(System.Logger.Level.WARNING, "The logger works.");
    }

    private static void serveWithFewDescriptors() throws Exception {
        try (Node node = Node.open()) {
            Listener listener = listen(node);
            visit(node, listener);
            hoard();
            release(20);
            System.out.println("port " + listener.address().port());
            System.in.readAllBytes();
        }
    }

    private static void loggerThrows() throws Exception {
        AtomicInteger lines = new AtomicInteger();
        Logger logger = Logger.getLogger("io.farwire");
        logger.setLevel(Level.ALL);
        logger.addHandler(new StreamHandler() {
            @Override
            public void publish(LogRecord line) {
                lines.incrementAndGet();
                throw new NoClassDefFoundError("from the logger");
            }
        });
        try (Node node = Node.open()) {
            Listener faulty = node.listen("127.0.0.1:0", _ -> {
                throw new IllegalStateException("from the acceptor");
            });
            assertFails(() -> node.connect(faulty.address().toString()), Code.REJECTED);
            Connection connection = node.connect(listen(node).address().toString());
            connection.executor().execute(() -> {
                throw new IllegalStateException("from a task");
            });
            connection.request(new byte[1], DEADLINE).close();
            assertThat(visit(node, listen(node)).transport()).isEqualTo(Transport.SHM);
        }
        assertThat(lines).hasValueGreaterThan(3);
        logger.setLevel(Level.OFF);
    }

    private static void noThreadForLoop() throws Exception {
        try (Node node = Node.open()) {
            // First the watchdog cannot start. Once a loop of the program's own has started that, a loop thread cannot.
            assertNoLoopStarts(node);
            node.newLoop().close();
            assertNoLoopStarts(node);
            assertThat(visit(node, listen(node)).transport()).isEqualTo(Transport.SHM);
        }
        try (Node node = Node.open(Settings.builder().loops(4).build())) {
            Listener listener = listen(node);
            withoutThreads(() -> assertThat(visit(node, listener).transport()).isEqualTo(Transport.SHM));
        }
    }

    private static void assertNoLoopStarts(Node node) {
        long descriptors = Lab.openDescriptors();
        withoutThreads(() -> {
            assertThat(assertFails(() -> listen(node), Code.LOCAL_ERROR)).hasMessageContaining("thread");
            assertFails(node.connectAsync("127.0.0.1:1", Handler.blocking()), Code.LOCAL_ERROR);
            assertThat(catchThrowableOfType(OutOfMemoryError.class, new Thread(() -> {})::start))
                    .isNotNull();
        });
        assertThat(Lab.openDescriptors()).isEqualTo(descriptors);
    }

    private interface Step {
        void run() throws Exception;
    }

    private static void withoutThreads(Step step) {
        FutureTask<Void> task = new FutureTask<>(() -> {
            refuseThreads();
            step.run();
            return null;
        });
        new Thread(task).start();
        await(task);
    }

    private static void refuseThreads() {
        Seccomp.CLONE.refuse(Seccomp.EAGAIN);
        Seccomp.CLONE3.refuse(Seccomp.EAGAIN);
    }

    private static void noThreadForWorker() throws Exception {
        // Only one loop is refused threads, and another would keep descriptors of its own.
        try (Node node = Node.open(Settings.builder().loops(1).build())) {
            Connection overTcp =
                    node.connect("tcp://127.0.0.1:" + listen(node).address().port());
            await(CompletableFuture.runAsync(ShortProcess::refuseThreads, overTcp.executor()));
            long descriptors = Lab.openDescriptors();

            // Workers resolve names, and close what shared memory leaves.
            try (Listener listener = listen(node);
                    Connection connection =
                            node.connect("localhost:" + listener.address().port())) {
                assertThat(connection.transport()).isEqualTo(Transport.SHM);
            }

            Await.until("the descriptors to come back", () -> Lab.openDescriptors() == descriptors);
        }
    }

    private static void noMemoryFiles() throws Exception {
        Seccomp.MEMFD_CREATE.refuse(Seccomp.ENOSYS);
        try (Node node = Node.open()) {
            Connection connection = visit(node, listen(node));

            assertThat(connection.transport()).isEqualTo(Transport.TCP);
            assertThat(connection.fallbacks().getFirst().reason()).isEqualTo(Fallback.Reason.UNSUPPORTED);
            assertThat(connection.fallbacks().getFirst().detail()).contains("memfd_create failed with ENOSYS");
        }
    }

    private static Listener listen(Node node) throws FarwireException {
        return node.listen(
                "127.0.0.1:0",
                _ -> Handler.forRequests((peer, request) -> peer.reply(request.requestId(), request.segment())));
    }

    private static Connection visit(Node node, Listener listener) throws Exception {
        try (Connection connection = node.connect(listener.address().toString());
                Message reply = connection.request(new byte[1], DEADLINE)) {
            assertThat(reply.segment().byteSize()).isOne();
            return connection;
        }
    }

    private static void hoard() {
        try {
            while (HOARD.size() < DESCRIPTORS) {
                HOARD.add(new FileInputStream("/dev/null"));
            }
            throw new AssertionError("The limit is not in force.");
        } catch (IOException _) {
            // That was the aim.
        }
    }

    private static void release(int count) throws IOException {
        for (int i = 0; i < count && !HOARD.isEmpty(); i++) {
            HOARD.remove().close();
        }
    }
}
