package io.farwire.internal.connection.receive;

import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.internal.lane.Payloads;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.DirectCalls;
import io.farwire.stress.Fixtures;
import java.time.Duration;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.Expect;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** The loop adds a message while the application takes one, or closes. */
public final class ReceiveQueueRaces {
    private static final int BYTES = 256;
    private static final Message MESSAGE = Payloads.of(Fixtures.pool().take(BYTES), BYTES);

    private static final DirectCalls DIRECT =
            new DirectCalls(Fixtures.LOOP, new ConnectionScheduler(Fixtures.LOOP), null);

    private ReceiveQueueRaces() {}

    private static final class Owner implements ReceiveQueue.Owner {
        @Override
        public void onSpace() {}

        @Override
        public void onWanted() {}

        @Override
        public void crash(Throwable thrown) {
            throw new AssertionError(thrown);
        }
    }

    /** The one message fills it. The result: whether it arrived, and whether the empty receive queue still counts as full. */
    @JCStressTest
    @Outcome(id = "true, false", expect = Expect.ACCEPTABLE)
    @State
    public static class Filling {
        private final ReceiveQueue receiveQueue = new ReceiveQueue(Fixtures.LOOP, DIRECT, () -> BYTES, new Owner());

        @Actor
        public void loop() {
            receiveQueue.add(MESSAGE);
        }

        @Actor
        public void reader(ZZ_Result result) {
            try {
                result.r1 = MESSAGE.equals(receiveQueue.take(Duration.ofSeconds(20)));
            } catch (FarwireException | InterruptedException _) {
                result.r1 = false;
            }
        }

        @Arbiter
        public void check(ZZ_Result result) {
            result.r2 = receiveQueue.isFull();
        }
    }

    /** The result: the messages and bytes that the peer will be told were dropped. */
    @JCStressTest
    @Outcome(id = "1, 256", expect = Expect.ACCEPTABLE)
    @State
    public static class Closing {
        private final ReceiveQueue receiveQueue = new ReceiveQueue(Fixtures.LOOP, DIRECT, () -> BYTES, new Owner());

        @Actor
        public void loop() {
            receiveQueue.add(MESSAGE);
        }

        @Actor
        public void closer() {
            receiveQueue.shut();
        }

        @Arbiter
        public void check(II_Result result) {
            result.r1 = (int) receiveQueue.dropped().messages();
            result.r2 = (int) receiveQueue.dropped().bytes();
        }
    }
}
