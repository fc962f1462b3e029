package io.farwire.nio;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.farwire.internal.node.FarwireNode;
import io.farwire.internal.node.HostedLoop;
import io.farwire.internal.node.RealPlatform;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.os.Epoll;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.Z_Result;

/** A connection's loop changes hands between the program's threads, a selector and the progress thread. */
public final class SharedLoopRaces {
    private SharedLoopRaces() {}

    /** A loop with no keeper's thread to cover up for a missed wake-up. */
    private static final class Connection implements PollTarget {
        final Registrations watchers = new Registrations();
        final ChannelPoller lookout;
        final SharedLoop loop;
        volatile boolean keeperWasCalled;
        volatile int events;

        Connection() {
            Config config = Rounds.OPTIONS.config();
            lookout = Rounds.make(() -> new ChannelPoller(config));
            DescriptorBudget.Lease lease = Rounds.make(() -> new DescriptorBudget(lookout.descriptor()).require(0));
            HostedLoop hosted = new HostedLoop(new FarwireNode(config, new RealPlatform(config)));
            loop = new SharedLoop(hosted, watchers, lease, () -> keeperWasCalled = true);
            watchers.watch(this);
        }

        @Override
        public int descriptor() {
            return loop.descriptor();
        }

        @Override
        public SharedLoop loop() {
            return loop;
        }

        @Override
        public int events() {
            return events;
        }

        /** On the loop. */
        void receive() {
            events = Epoll.IN;
            loop.noteChange();
        }

        boolean selectorOversleeps(Rounds round) {
            events = 0;
            PollRegistration post = lookout.watch(watchers, null);
            post.want(Epoll.IN);
            round.meet();
            boolean overslept = Rounds.oversleeps(nanos -> lookout.await(nanos).contains(post));
            round.meet();
            lookout.drop(post);
            return overslept;
        }
    }

    /** The result is whether the selector overslept. */
    @JCStressTest
    @State
    @Outcome(id = "false", expect = ACCEPTABLE)
    public static class AWriterLeavesTheLoopPolledOrArmed {
        private static final Connection CONNECTION = new Connection();
        private final Rounds round = new Rounds();

        @Actor
        public void selector(Z_Result result) {
            result.r1 = CONNECTION.selectorOversleeps(round);
        }

        @Actor
        public void writer() {
            round.meet();
            CONNECTION.loop.enter();
            var _ = CONNECTION.loop.iterateFromKernel();
            CONNECTION.loop.leave();
            var _ = CONNECTION.loop.events.submit(CONNECTION::receive);
            round.meet();
        }
    }

    /** The result is whether the selector overslept. */
    @JCStressTest
    @State
    @Outcome(id = "false", expect = ACCEPTABLE)
    public static class WhatTheKeeperReceivesReachesTheSelector {
        private static final Connection CONNECTION = new Connection();
        private final Rounds round = new Rounds();

        @Actor
        public void selector(Z_Result result) {
            result.r1 = CONNECTION.selectorOversleeps(round);
        }

        @Actor
        public void keeper() {
            round.meet();
            var _ = CONNECTION.loop.events.submit(CONNECTION::receive);
            var _ = CONNECTION.loop.tend();
            var _ = CONNECTION.loop.tend();
            round.meet();
        }
    }

    /** The result is whether the progress thread will come back, rather than rely on a descriptor that is no longer armed. */
    @JCStressTest
    @State
    @Outcome(id = "true", expect = ACCEPTABLE)
    public static class TheKeeperHearsThatTheProgramTookTheLoop {
        private static final Connection CONNECTION = new Connection();
        private final Rounds round = new Rounds();

        @Actor
        public void keeper(Z_Result result) {
            var _ = CONNECTION.loop.tend();
            CONNECTION.keeperWasCalled = false;
            round.meet();
            boolean inUse = CONNECTION.loop.tend() == SharedLoop.IN_USE;
            round.meet();
            result.r1 = inUse || CONNECTION.keeperWasCalled;
        }

        @Actor
        public void program() {
            round.meet();
            CONNECTION.loop.enter();
            CONNECTION.loop.leave();
            round.meet();
        }
    }
}
