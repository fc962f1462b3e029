package io.farwire.nio;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.farwire.nio.internal.channel.IoLock;
import io.farwire.nio.internal.selector.ChannelPoller;
import io.farwire.nio.internal.selector.PollRegistration;
import io.farwire.nio.internal.selector.PollTarget;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.nio.internal.selector.SharedPoller;
import io.farwire.nio.internal.selector.Waiter;
import io.farwire.nio.internal.upgrade.ProviderContext;
import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.Z_Result;

/** A thread starts to wait for a channel while another changes it. Unless it says otherwise, the result is "overslept". */
public final class PollerRaces {
    private PollerRaces() {}

    /** A channel whose readiness the kernel knows nothing of. */
    private static final class Channel implements PollTarget {
        final Registrations registrations = new Registrations();
        volatile int events;

        Channel() {
            registrations.watch(this);
        }

        @Override
        public int events() {
            return events;
        }

        void becomeReadable() {
            events = IoLoop.IN;
            registrations.wakeInterested();
        }
    }

    private static ChannelPoller newPoller() {
        return Rounds.make(() -> new ChannelPoller(Rounds.OPTIONS.config()));
    }

    @JCStressTest
    @State
    @Outcome(id = "false", expect = ACCEPTABLE)
    public static class AWakeupEndsTheCurrentOrTheNextWait {
        private static final ChannelPoller POLLER = newPoller();
        private final Rounds round = new Rounds();

        @Actor
        public void selector(Z_Result result) {
            round.meet();
            result.r1 = Rounds.oversleeps(nanos -> POLLER.await(nanos).isEmpty());
        }

        @Actor
        public void waker() {
            round.meet();
            POLLER.wakeup();
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "false", expect = ACCEPTABLE)
    public static class AnEventMeetsARegistrationThatIsBeingArmed {
        private static final ChannelPoller POLLER = newPoller();
        private final Rounds round = new Rounds();
        private final Channel channel = new Channel();

        @Actor
        public void selector(Z_Result result) {
            PollRegistration registration = POLLER.watch(channel.registrations, null);
            registration.want(IoLoop.IN);
            round.meet();
            result.r1 = Rounds.oversleeps(nanos -> POLLER.await(nanos).contains(registration));
            registration.cancel();
        }

        @Actor
        public void writer() {
            round.meet();
            channel.becomeReadable();
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "false", expect = ACCEPTABLE)
    public static class ANewTargetReachesARegistrationThatIsBeingAdded {
        private static final ChannelPoller POLLER = newPoller();
        private final Rounds round = new Rounds();
        private final Registrations registrations = new Registrations();

        @Actor
        public void selector(Z_Result result) {
            round.meet();
            PollRegistration registration = POLLER.watch(registrations, null);
            registration.want(IoLoop.IN);
            result.r1 = Rounds.oversleeps(nanos -> POLLER.await(nanos).contains(registration));
            registration.cancel();
        }

        @Actor
        public void connector() {
            Channel ready = new Channel();
            ready.events = IoLoop.IN;
            round.meet();
            registrations.watch(ready);
        }
    }

    /** The result is whether the registration was abandoned. */
    @JCStressTest
    @State
    @Outcome(id = "true", expect = ACCEPTABLE)
    public static class ARegistrationThatIsAddedDuringACloseIsAbandoned {
        private static final ChannelPoller POLLER = newPoller();
        private final Registrations registrations = new Registrations();
        private volatile @Nullable PollRegistration registration;

        @Actor
        public void registrar() {
            registration = POLLER.watch(registrations, null);
        }

        @Actor
        public void closer() {
            registrations.close();
        }

        @Arbiter
        public void check(Z_Result result) {
            result.r1 = Objects.requireNonNull(registration).isAbandoned();
            // The poller would otherwise keep every sample's signal.
            synchronized (POLLER) {
                Rounds.make(() -> POLLER.await(0));
            }
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "false", expect = ACCEPTABLE)
    public static class TheSharedPollerWakesAThreadThatIsAboutToPark {
        private static final SharedPoller POLLER = Rounds.make(() -> SharedPoller.start(Rounds.OPTIONS.config()));
        private final Rounds round = new Rounds();
        private final Channel channel = new Channel();

        @Actor
        public void reader(Z_Result result) {
            Waiter waiter = POLLER.newWaiter(channel.registrations);
            round.meet();
            result.r1 = Rounds.oversleeps(nanos -> {
                waiter.await(IoLoop.IN, nanos);
                return channel.events != 0;
            });
            waiter.close();
        }

        @Actor
        public void writer() {
            round.meet();
            channel.becomeReadable();
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "false", expect = ACCEPTABLE)
    public static class ACloseEndsACallThatIsAboutToBlock {
        private static final ProviderContext CONTEXT = Rounds.make(() -> new ProviderContext(Rounds.OPTIONS));
        private final Rounds round = new Rounds();
        private final IoLock reading = new IoLock(new Registrations(), CONTEXT);

        @Actor
        public void reader(Z_Result result) {
            reading.lock();
            try {
                Rounds.make(() -> awaitClose(Long.MAX_VALUE / 2));
                round.meet();
                result.r1 = Rounds.oversleeps(this::awaitClose);
            } finally {
                reading.unlock();
            }
        }

        /** The first call only sets the wait up. */
        private boolean awaitClose(long nanos) throws IOException {
            try {
                reading.await(IoLoop.IN, System.nanoTime() + nanos, "Read");
                return false;
            } catch (ClosedChannelException expected) {
                return true;
            }
        }

        @Actor
        public void closer() {
            round.meet();
            reading.close();
        }
    }
}
