package io.farwire.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.farwire.internal.node.HandshakeTable;
import io.farwire.internal.runtime.blocking.AcceptQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.ZZZ_Result;

/** What a listener shares between its loops and the threads that accept. */
public final class ListenerRaces {
    private ListenerRaces() {}

    /** A connection that arrives as the listener closes is taken or discarded, and never both or neither. */
    @JCStressTest
    @State
    @Outcome(id = "1, 0", expect = ACCEPTABLE, desc = "Taken.")
    @Outcome(id = "0, 1", expect = ACCEPTABLE, desc = "Discarded.")
    public static class OfferAgainstClose {
        private final AtomicInteger discarded = new AtomicInteger();
        private final AcceptQueue<String> queue = new AcceptQueue<>(_ -> discarded.incrementAndGet());

        @Actor
        public void loop() {
            queue.offer("a connection");
        }

        @Actor
        public void application(II_Result result) {
            try {
                result.r1 = queue.poll(0) == null ? 0 : 1;
            } catch (InterruptedException interrupted) {
                throw new IllegalStateException(interrupted);
            }
            queue.close();
        }

        @Arbiter
        public void count(II_Result result) {
            result.r2 = discarded.get();
        }
    }

    /** The last place goes to the peer that is being accepted or to the newcomer, and only the loser is dropped. */
    @JCStressTest
    @State
    @Outcome(id = "true, false, false", expect = ACCEPTABLE, desc = "Accepted, and the newcomer is turned away.")
    @Outcome(id = "false, true, true", expect = ACCEPTABLE, desc = "Evicted for the newcomer.")
    public static class AcceptAgainstEviction {
        private final HandshakeTable table = new HandshakeTable(1);
        private boolean evicted;
        private final HandshakeTable.Entry first = new HandshakeTable.Entry(null, () -> evicted = true);

        public AcceptAgainstEviction() {
            table.add(first);
        }

        @Actor
        public void handshakesLoop(ZZZ_Result result) {
            result.r1 = table.accept(first);
        }

        @Actor
        public void listenersLoop(ZZZ_Result result) {
            result.r2 = table.add(new HandshakeTable.Entry(null, () -> {}));
            result.r3 = evicted;
        }
    }
}
