package io.farwire.internal.transport.rdma;

import static io.farwire.internal.transport.rdma.SimulatedFabric.host;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Fallback.Reason;
import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.sim.Profile;
import io.farwire.verbs.Errno;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Fails each place that calls the card, the connection manager or the poller, in turn and at each end, while the logger
 * throws. The end that was struck must go on or name its own failure, leak nothing, and serve again.
 */
class InjectedFailureTest {

    /** Two calls are at different places if they differ in this many of the innermost frames. */
    private static final int FRAMES = 5;

    private enum Failure {
        KERNEL_MEMORY(Code.NO_MEMORY, "the locked-memory limit"),
        DESCRIPTORS(Code.LOCAL_ERROR, "too many open files"),
        HEAP(Code.NO_MEMORY, "Java heap space");

        final Code code;
        final String text;

        Failure(Code code, String text) {
            this.code = code;
            this.text = text;
        }

        void raise() {
            if (this == HEAP) {
                throw new OutOfMemoryError(text);
            }
            throw new DeviceException(this == DESCRIPTORS ? Errno.EMFILE : Errno.ENOMEM, text);
        }
    }

    private final Logger log = Logger.getLogger("io.farwire");
    private final Handler throwing = new Handler() {
        @Override
        public void publish(LogRecord entry) {
            throw new OutOfMemoryError("a logger that throws");
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    };

    private Level level;

    @BeforeEach
    void breakTheLogger() {
        level = log.getLevel();
        log.setLevel(Level.ALL);
        log.addHandler(throwing);
    }

    @AfterEach
    void mendTheLogger() {
        log.removeHandler(throwing);
        log.setLevel(level);
    }

    @ParameterizedTest
    @EnumSource(names = {"CONNECTX", "CHELSIO", "SOFT_ROCE"})
    void eachCallMayFailInEachWay(Profile profile) {
        Set<String> calls = new TreeSet<>();
        for (boolean upgrade : List.of(true, false)) {
            for (boolean atClient : List.of(true, false)) {
                Set<List<String>> places = new LinkedHashSet<>();
                assertThat(run(profile, upgrade, atClient, places::add)).isEmpty();
                for (List<String> place : places) {
                    calls.add(place.getFirst());
                    for (Failure failure : Failure.values()) {
                        strike(profile, upgrade, atClient, place, failure);
                    }
                }
            }
        }
        assertThat(calls)
                .contains("newDomain", "register", "newCompletionQueue", "newQueuePair", "post", "postReceives")
                .contains("openChannel", "newId", "listen", "resolveAddress", "resolveRoute", "connect", "accept")
                .contains("ports", "poll", "arm", "acknowledge", "pollEvent", "watch", "close");
    }

    private static void strike(
            Profile profile, boolean upgrade, boolean atClient, List<String> place, Failure failure) {
        Set<List<String>> struck = new HashSet<>();
        try {
            List<Workload.Report> reports = run(profile, upgrade, atClient, reached -> {
                if (reached.equals(place) && struck.add(reached)) {
                    failure.raise();
                }
            });
            assertThat(struck).isNotEmpty();
            for (Workload.Report report : reports) {
                assertThat(report.text()).contains(failure.text);
                assertThat(report.kind()).isEqualTo(report.isFallback() ? reasonFor(failure) : failure.code);
            }
        } catch (AssertionError | RuntimeException | OutOfMemoryError wrong) {
            throw new AssertionError(
                    "%s at the %s, in %s".formatted(failure, atClient ? "client" : "server", place), wrong);
        }
    }

    private static Reason reasonFor(Failure failure) {
        return failure == Failure.KERNEL_MEMORY ? Reason.LOCKED_MEMORY : Reason.FAILED;
    }

    /** Returns what the chosen end reported. */
    private static List<Workload.Report> run(
            Profile profile, boolean upgrade, boolean atClient, Consumer<List<String>> onCall) {
        try (SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
            TestNode client = testFabric.newSide(Config.defaults());
            TestNode server = testFabric.newSide(Config.defaults());
            TestNode chosen = atClient ? client : server;
            testFabric.sim.onCall(callee -> {
                if (callee.equals(host(chosen)) || callee.equals(chosen.loop.poller())) {
                    onCall.accept(place());
                }
            });
            List<Workload.Report> reports = new Workload(testFabric, client, server, chosen).run(upgrade);

            testFabric.sim.onCall(_ -> {});
            assertThat(new Workload(testFabric, client, server, chosen).run(upgrade))
                    .as("the next links")
                    .isEmpty();
            return reports;
        }
    }

    /** The call that was made, and then the library's innermost frames. */
    private static List<String> place() {
        List<StackWalker.StackFrame> frames = StackWalker.getInstance()
                .walk(all -> all.dropWhile(frame -> !frame.getClassName().startsWith("io.farwire.sim."))
                        .limit(20)
                        .toList());
        int caller = 0;
        while (frames.get(caller).getClassName().startsWith("io.farwire.sim.")) {
            caller++;
        }
        List<String> place = new ArrayList<>(List.of(frames.get(caller - 1).getMethodName()));
        frames.stream()
                .skip(caller)
                .limit(FRAMES)
                .forEach(frame -> place.add(frame.getFileName() + ":" + frame.getLineNumber()));
        return place;
    }
}
