package io.farwire.nio.internal.selector;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.farwire.nio.Rounds;
import io.farwire.spi.Adapters;
import io.farwire.spi.HostedNode;
import io.farwire.spi.IoLoop;
import io.farwire.spi.SocketSettings;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.Z_Result;

/** Sockets share a loop. Unless it says otherwise, the result is whether the thread that waits for one overslept. */
public final class LoopPoolRaces {
    private LoopPoolRaces() {}

    /** One loop at a time, with no progress thread to cover up for a missed wake-up. */
    private static final class Pool {
        final SocketSettings config = Rounds.OPTIONS.config();
        final SharedPoller sharedPoller = Rounds.make(() -> SharedPoller.start(config));
        private final HostedNode node = Adapters.openNode(config, null);
        private final LoopPool loops = new LoopPool(
                1, lease -> new SharedLoop(node.newLoop(false), new Registrations(), lease, () -> {}), sharedPoller);

        Socket join() {
            Socket socket = new Socket(Rounds.make(() -> loops.join(new Registrations())));
            socket.member.registrations.watch(socket);
            return socket;
        }

        ChannelPoller newSelector() {
            return Rounds.make(() -> new ChannelPoller(config));
        }
    }

    private static final class Socket implements PollTarget {
        final LoopMember member;
        volatile int events;

        Socket(LoopMember member) {
            this.member = member;
        }

        @Override
        public PooledLoop awaitedLoop() {
            return member.pooled;
        }

        @Override
        public int events() {
            return events;
        }

        /** A thread uses this socket and lets go of the loop. Then input comes for the other, as a link's would. */
        void useBeforeInputFor(Socket other) {
            member.enter();
            member.lookForInput();
            member.leave();
            var _ = member.events.submit(other::receive);
        }

        /** For the loop's holder. */
        void receive() {
            events = IoLoop.IN;
            member.noteChange();
        }

        boolean readerOversleeps(Waiter waiter, Rounds round) {
            events = 0;
            round.meet();
            boolean overslept = Rounds.oversleeps(nanos -> {
                waiter.await(IoLoop.IN, nanos);
                return events != 0;
            });
            round.meet();
            return overslept;
        }

        boolean selectorOversleeps(ChannelPoller selector, Rounds round) {
            events = 0;
            PollRegistration registration = selector.watch(member.registrations, null);
            registration.want(IoLoop.IN);
            round.meet();
            boolean overslept = Rounds.oversleeps(nanos -> selector.await(nanos).contains(registration));
            round.meet();
            registration.cancel();
            // It stops watching the loop, so that the next sample has to start again.
            Rounds.make(() -> selector.await(0));
            return overslept;
        }

        /** If it was the last, this also frees the loop, as the progress thread would. */
        void close() {
            member.enter();
            member.close();
            boolean last = member.pooled.members == 0;
            member.leave();
            SharedLoop loop = member.pooled.loop();
            if (last) {
                while (loop.takeOverIfIdle() != SharedLoop.FINISHED) {
                    Thread.onSpinWait();
                }
                loop.free();
            }
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "false", expect = ACCEPTABLE)
    public static class TheLoopsHolderWakesACallThatIsAboutToPark {
        private static final Pool POOL = new Pool();
        private static final Socket QUIET = POOL.join();
        private static final Socket BUSY = POOL.join();
        private static final Waiter WAITER = POOL.sharedPoller.newWaiter(QUIET.member.registrations);
        private final Rounds round = new Rounds();

        @Actor
        public void reader(Z_Result result) {
            result.r1 = QUIET.readerOversleeps(WAITER, round);
        }

        @Actor
        public void holder() {
            round.meet();
            BUSY.member.enter();
            QUIET.receive();
            BUSY.member.leave();
            round.meet();
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "false", expect = ACCEPTABLE)
    public static class TheSharedPollerDrivesTheLoopOfANewBlockedCall {
        private static final Pool POOL = new Pool();
        private static final Socket QUIET = POOL.join();
        private static final Socket BUSY = POOL.join();
        private final Rounds round = new Rounds();

        @Actor
        public void reader(Z_Result result) {
            Waiter waiter = POOL.sharedPoller.newWaiter(QUIET.member.registrations);
            result.r1 = QUIET.readerOversleeps(waiter, round);
            waiter.close();
        }

        @Actor
        public void neighbour() {
            round.meet();
            BUSY.useBeforeInputFor(QUIET);
            round.meet();
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "false", expect = ACCEPTABLE)
    public static class ASelectorHearsOfItsSocketWhileAnotherIsUsed {
        private static final Pool POOL = new Pool();
        private static final Socket QUIET = POOL.join();
        private static final Socket BUSY = POOL.join();
        private static final ChannelPoller SELECTOR = POOL.newSelector();
        private final Rounds round = new Rounds();

        @Actor
        public void selector(Z_Result result) {
            result.r1 = QUIET.selectorOversleeps(SELECTOR, round);
        }

        @Actor
        public void neighbour() {
            round.meet();
            BUSY.useBeforeInputFor(QUIET);
            round.meet();
        }
    }

    /** The selectors that watch the loop themselves are not selecting. */
    @JCStressTest
    @State
    @Outcome(id = "false", expect = ACCEPTABLE)
    public static class SoDoesASelectorForWhichTheSharedPollerWatches {
        private static final Pool POOL = new Pool();
        private static final Socket QUIET = POOL.join();
        private static final Socket BUSY = POOL.join();
        private static final ChannelPoller SELECTOR = POOL.newSelector();
        private final Rounds round = new Rounds();

        static {
            for (int i = 0; i < PooledLoop.MAX_POLLERS; i++) {
                ChannelPoller other = POOL.newSelector();
                other.watch(BUSY.member.registrations, null).want(IoLoop.IN);
                Rounds.make(() -> other.await(0));
            }
        }

        @Actor
        public void selector(Z_Result result) {
            result.r1 = QUIET.selectorOversleeps(SELECTOR, round);
        }

        @Actor
        public void neighbour() {
            round.meet();
            BUSY.useBeforeInputFor(QUIET);
            round.meet();
        }
    }

    /** The result is whether the loop that was joined still runs tasks. */
    @JCStressTest
    @State
    @Outcome(id = "true", expect = ACCEPTABLE)
    public static class NoSocketJoinsALoopThatItsLastSocketRetires {
        private static final Pool POOL = new Pool();
        private final Rounds round = new Rounds();

        @Actor
        public void joiner(Z_Result result) {
            round.meet();
            Socket socket = POOL.join();
            round.meet();
            socket.member.enter();
            socket.member.runInCallback(() -> result.r1 = true);
            socket.member.leave();
            socket.close();
            round.meet();
        }

        @Actor
        public void leaver() {
            Socket socket = POOL.join();
            round.meet();
            socket.close();
            round.meet();
            round.meet();
        }
    }
}
