package io.farwire.nio;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.nio.internal.selector.ChannelPoller;
import io.farwire.nio.internal.selector.PollRegistration;
import io.farwire.nio.internal.selector.PollTarget;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.nio.internal.selector.SharedLoop;
import io.farwire.spi.Adapters;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.IoLoop;
import io.farwire.spi.SocketSettings;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.Z_Result;

/** A connection's loop changes hands between the program's threads, a selector and the progress thread. */
public final class SharedLoopRaces {
    private SharedLoopRaces() {}

    /** A loop with no progress thread to cover up for a missed wake-up. */
    private static final class Connection implements PollTarget {
        final Registrations registrations = new Registrations();
        final ChannelPoller poller;
        final SharedLoop loop;
        volatile boolean progressThreadWasCalled;
        volatile int events;

        Connection() {
            SocketSettings config = Rounds.OPTIONS.config();
            poller = Rounds.make(() -> new ChannelPoller(config));
            DescriptorBudget.Lease lease = Rounds.make(() -> new DescriptorBudget(poller.descriptor()).require(0));
            HostedLoop hosted = Adapters.openNode(config, null).newLoop(false);
            loop = new SharedLoop(hosted, registrations, lease, () -> progressThreadWasCalled = true);
            registrations.watch(this);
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
            events = IoLoop.IN;
            loop.noteChange();
        }

        boolean selectorOversleeps(Rounds round) {
            events = 0;
            PollRegistration registration = poller.watch(registrations, null);
            registration.want(IoLoop.IN);
            round.meet();
            boolean overslept = Rounds.oversleeps(nanos -> poller.await(nanos).contains(registration));
            round.meet();
            registration.cancel();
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
    public static class WhatTheProgressThreadReceivesReachesTheSelector {
        private static final Connection CONNECTION = new Connection();
        private final Rounds round = new Rounds();

        @Actor
        public void selector(Z_Result result) {
            result.r1 = CONNECTION.selectorOversleeps(round);
        }

        @Actor
        public void progressThread() {
            round.meet();
            var _ = CONNECTION.loop.events.submit(CONNECTION::receive);
            var _ = CONNECTION.loop.takeOverIfIdle();
            var _ = CONNECTION.loop.takeOverIfIdle();
            round.meet();
        }
    }

    /** The result is whether the progress thread will come back, rather than rely on a descriptor that is no longer armed. */
    @JCStressTest
    @State
    @Outcome(id = "true", expect = ACCEPTABLE)
    public static class TheProgressThreadHearsThatTheProgramTookTheLoop {
        private static final Connection CONNECTION = new Connection();
        private final Rounds round = new Rounds();

        @Actor
        public void progressThread(Z_Result result) {
            var _ = CONNECTION.loop.takeOverIfIdle();
            CONNECTION.progressThreadWasCalled = false;
            round.meet();
            boolean inUse = CONNECTION.loop.takeOverIfIdle() == SharedLoop.IN_USE;
            round.meet();
            result.r1 = inUse || CONNECTION.progressThreadWasCalled;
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
