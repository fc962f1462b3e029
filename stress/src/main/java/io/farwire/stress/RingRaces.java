package io.farwire.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.farwire.FarwireException;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.shm.RingReader;
import io.farwire.internal.transport.shm.RingWriter;
import java.lang.foreign.MemorySegment;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** An end of a shared ring never goes to sleep on work that the other end has published without waking it. */
public final class RingRaces {
    /** Far smaller than a real ring, which these few empty frames cannot tell. */
    private static final int CAPACITY = 64;

    private static final int WORDS = 128;
    private static final int TAG = 1;

    private static final Link.Receiver DEAF = new Link.Receiver() {
        @Override
        public void onFrame(int tag, MemorySegment memory, long offset, int length) {}

        @Override
        public void onSpace() {}

        @Override
        public void onBroken(FarwireException cause) {}
    };

    private RingRaces() {}

    @JCStressTest
    @State
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "It sleeps, and is woken.")
    @Outcome(id = "false, .*", expect = ACCEPTABLE, desc = "It sees the frame.")
    public static class ReaderAgainstFrame {
        private final MemorySegment ring = MemorySegment.ofArray(new long[WORDS]);
        private final RingWriter writer = new RingWriter(ring, CAPACITY);
        private final RingReader reader = new RingReader(ring, CAPACITY, DEAF);

        @Actor
        public void reader(ZZ_Result result) {
            result.r1 = reader.sleep();
        }

        @Actor
        public void writer(ZZ_Result result) {
            writer.claim(0);
            writer.commit(TAG, 0);
            result.r2 = writer.flush();
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "It sleeps, and is woken.")
    @Outcome(id = "false, .*", expect = ACCEPTABLE, desc = "It sees the room.")
    public static class WriterAgainstRoom {
        private static final int HALF = CAPACITY / 2;

        private final MemorySegment ring = MemorySegment.ofArray(new long[WORDS]);
        private final RingWriter writer = new RingWriter(ring, CAPACITY);
        private final RingReader reader = new RingReader(ring, CAPACITY, DEAF);

        public WriterAgainstRoom() {
            writer.claim(HALF);
            writer.commit(TAG, HALF);
            writer.flush();
            reader.poll();
        }

        @Actor
        public void writer(ZZ_Result result) {
            result.r1 = writer.sleep(HALF);
        }

        @Actor
        public void reader(ZZ_Result result) {
            result.r2 = reader.report();
        }
    }
}
