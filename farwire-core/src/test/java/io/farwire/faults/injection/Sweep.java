package io.farwire.faults.injection;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.contract.LoggedWarnings;
import io.farwire.faults.injection.Ends.Side;
import io.farwire.faults.injection.Ends.Stage;
import io.farwire.testkit.Lab;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Fails the first thing that can fail, then on fresh nodes the second, and so on to the last. After each it checks what
 * the application was told, that the same nodes serve again, and that nothing is left. It runs in a process of its own.
 */
final class Sweep {
    enum Kind {
        SYSTEM_CALL,
        ALLOCATION,
        /** Every allocation from one on, until that end's turn is over. */
        FULL_HEAP,
        POOL_BLOCK
    }

    private static final Map<String, Integer> ERRNOS = Map.of(
            "EPERM",
            1,
            "ENOMEM",
            12,
            "EACCES",
            13,
            "ENFILE",
            23,
            "EMFILE",
            24,
            "EFBIG",
            27,
            "ENOSPC",
            28,
            "ENOSYS",
            38,
            "ENOBUFS",
            105,
            "ETOOMANYREFS",
            109);
    /** From a seccomp profile, which can forbid any call. */
    private static final List<String> FORBIDDEN = List.of("EPERM", "ENOSYS");

    private final Kind kind;
    private final String transports;
    private final String served;
    private final LoggedWarnings warnings = new LoggedWarnings();
    private final Set<String> struck = new TreeSet<>();
    /** The first point of its closing at which an end has closed in order in spite of a failure, as it must at any later one. */
    private final Map<Side, Integer> farewell = new EnumMap<>(Side.class);

    private Sweep(Kind kind, String transport) {
        this.kind = kind;
        this.transports = transport.equals("shm") ? "shm, tcp" : "tcp";
        this.served = transport + ", CLOSED and CLOSED";
    }

    static void main(String[] arguments) throws IOException {
        for (String transport : List.of("shm", "tcp")) {
            new Sweep(Kind.valueOf(arguments[0]), transport).run();
        }
    }

    private void run() throws IOException {
        assertThat(attempt(Integer.MAX_VALUE, "EPERM")).isNull();
        int trials = 0;
        int nth = 0;
        for (Site site; (site = check(nth, "EPERM")) != null; nth++, trials++) {
            for (String errno : otherErrnosOf(site.call())) {
                check(nth, errno);
                trials++;
            }
        }
        warnings.close();
        System.out.println(transports + ": " + trials + " trials at " + nth + " points in " + String.join(" ", struck));
    }

    private static List<String> otherErrnosOf(String call) {
        List<String> errnos = new ArrayList<>(
                switch (call) {
                    case "socket", "accept4" -> List.of("EMFILE", "ENFILE", "ENOBUFS", "ENOMEM", "EACCES");
                    case "epoll_create1", "eventfd2", "memfd_create" -> List.of("EMFILE", "ENFILE", "ENOMEM");
                    case "epoll_ctl" -> List.of("ENOMEM", "ENOSPC");
                    case "bind", "connect", "mmap" -> List.of("ENOMEM", "EACCES");
                    case "sendto", "getsockname" -> List.of("ENOBUFS", "ENOMEM");
                    case "sendmsg" -> List.of("ENOBUFS", "ENOMEM", "ETOOMANYREFS");
                    case "recvfrom", "recvmsg", "setsockopt" -> List.of("ENOMEM");
                    case "ftruncate" -> List.of("EFBIG", "ENOSPC");
                    default -> List.<String>of();
                });
        if (!call.isEmpty()) {
            errnos.add("ENOSYS");
        }
        return errnos;
    }

    private Site check(int nth, String errno) throws IOException {
        long descriptors = Lab.openDescriptors();
        Site site = attempt(nth, errno);
        assertThat(Lab.openDescriptors()).as("descriptors after %s", site).isEqualTo(descriptors);
        assertThat(Files.readString(Path.of("/proc/self/maps")))
                .as("mappings after %s", site)
                .doesNotContain("memfd:farwire");
        return site;
    }

    private Site attempt(int nth, String errno) {
        Strike strike = null;
        try (Ends ends = new Ends("transports", transports)) {
            strike = new Strike(ends, nth, ERRNOS.get(errno));
            Injector.fault = strike;
            String outcome = ends.run();
            if (strike.site == null) {
                assertThat(outcome).isEqualTo(served);
                return null;
            }
            struck.add(
                    kind == Kind.SYSTEM_CALL
                            ? strike.site.call()
                            : strike.site.callers().getFirst().split("[.$]", 2)[0]);
            judge(ends, strike.site, errno, outcome);
            ends.pass(Duration.ofMillis(200));
            assertThat(ends.run()).as("the next client").isEqualTo(served);
            return strike.site;
        } catch (AssertionError | RuntimeException wrong) {
            throw new AssertionError("Point " + nth + ", " + errno + ", " + (strike == null ? "" : strike.site), wrong);
        }
    }

    private void judge(Ends ends, Site site, String errno, String outcome) {
        List<String> logged = warnings.take();
        if (kind == Kind.SYSTEM_CALL) {
            assertThat(logged).hasSize(site.isLogged(errno) ? 1 : 0);
        }
        boolean goesOnToAllocate = kind == Kind.FULL_HEAP && site.isIn("ShmAttempt.onNote");
        if (site.isHarmless() && !goesOnToAllocate) {
            assertThat(outcome).isEqualTo(served);
        } else if (site.stage() == Stage.CLOSING) {
            if (ends.endOf(site.side()).equals("CLOSED")) {
                farewell.merge(site.side(), site.closingPoint(), Math::min);
            }
            boolean inOrder = kind != Kind.SYSTEM_CALL
                    || site.closingPoint() >= farewell.getOrDefault(site.side(), Integer.MAX_VALUE);
            assertThat(ends.endOf(site.side())).isEqualTo(inOrder ? "CLOSED" : "LOCAL_ERROR");
        } else if (site.side() == Side.LISTENER && site.stage() == Stage.CONNECTING && !fallsBack(site)) {
            assertThat(outcome).endsWith(site.clientIsOpen() ? ", PEER_LOST and nothing" : "connect PEER_LOST");
        } else {
            judgeWhatThisEndWasTold(ends, site, errno, outcome);
        }
    }

    private boolean fallsBack(Site site) {
        return site.isInUpgrade() && kind != Kind.FULL_HEAP;
    }

    private void judgeWhatThisEndWasTold(Ends ends, Site site, String errno, String outcome) {
        String code = kind == Kind.SYSTEM_CALL ? codeOf(site, errno) : "NO_MEMORY";
        if (fallsBack(site)) {
            boolean forbidden = kind == Kind.SYSTEM_CALL
                    && !site.isIn("UnixSockets.ring")
                    && (FORBIDDEN.contains(errno) || errno.equals("EACCES"));
            assertThat(outcome)
                    .isEqualTo("tcp after " + (forbidden ? "UNSUPPORTED" : "FAILED") + ", CLOSED and CLOSED");
            assertThat(ends.texts.getFirst().startsWith("At the listener")).isEqualTo(site.side() == Side.LISTENER);
        } else if (site.hitsConnection(transports.contains("shm"))) {
            assertThat(ends.endOf(site.side())).isEqualTo(code);
        } else if (site.stage() == Stage.STARTING || site.isIn("DrivenLoop.connectAsync")) {
            boolean onCallersThread = kind != Kind.SYSTEM_CALL && !site.isIn("BoundListener.open");
            assertThat(outcome).isEqualTo("threw " + (onCallersThread ? "OutOfMemoryError" : code));
        } else {
            assertThat(outcome).isEqualTo("connect " + code);
        }
        String cause = kind == Kind.SYSTEM_CALL ? site.call() + " failed with " + errno : "injected";
        assertThat(ends.texts).anyMatch(text -> text.contains(cause));
    }

    private static String codeOf(Site site, String errno) {
        if (site.call().equals("connect") && (errno.equals("EPERM") || errno.equals("EACCES"))) {
            // That is how this host's firewall answers.
            return "NO_ROUTE";
        }
        return site.call().equals("bind") && errno.equals("EACCES") ? "BAD_ADDRESS" : "LOCAL_ERROR";
    }

    /** The Nth failure of this sweep's kind. */
    private final class Strike implements Injector.Fault {
        private final Ends ends;
        private final int errno;
        private final Map<Side, List<String>> calls =
                Map.of(Side.CLIENT, new ArrayList<>(), Side.LISTENER, new ArrayList<>());
        private final Map<Side, Integer> closingPoints = new EnumMap<>(Side.class);
        private int toGo;
        private Site site;
        private long argument;
        /** The library repeats a failed call to learn its errno, so a failure lasts for the rest of the iteration. */
        private boolean lasting;

        Strike(Ends ends, int nth, int errno) {
            this.ends = ends;
            this.toGo = nth;
            this.errno = errno;
        }

        private boolean strikes(String call) {
            int closingPoint = closingPoints.merge(ends.side(), ends.stage() == Stage.CLOSING ? 1 : 0, Integer::sum);
            if (toGo-- != 0) {
                return false;
            }
            site = new Site(
                    ends.side(),
                    ends.stage(),
                    call,
                    Injector.callers(),
                    List.copyOf(calls.get(ends.side())),
                    ends.isClientOpen(),
                    closingPoint);
            lasting = true;
            return true;
        }

        @Override
        public int systemCall(String name, long firstArgument) {
            // Once a wait has been allowed, only a signal ends it early.
            if (kind == Kind.SYSTEM_CALL && (!name.equals("epoll_pwait") || isOpeningLoop())) {
                if (strikes(name)) {
                    argument = firstArgument;
                }
                if (lasting && name.equals(site.call()) && firstArgument == argument) {
                    return errno;
                }
            }
            calls.get(ends.side()).add(name);
            return 0;
        }

        private boolean isOpeningLoop() {
            return ends.stage() == Stage.STARTING && Injector.callers().contains("Epoll.open");
        }

        @Override
        public boolean failsAllocation() {
            return (kind == Kind.ALLOCATION || kind == Kind.FULL_HEAP)
                    && (strikes("") || (lasting && kind == Kind.FULL_HEAP));
        }

        @Override
        public boolean failsPoolBlock() {
            return kind == Kind.POOL_BLOCK && ends.stage() == Stage.CONNECTING && strikes("");
        }

        @Override
        public void turnEnded() {
            lasting = false;
        }
    }
}
