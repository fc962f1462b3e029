package io.farwire.cli.bench;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.SendResult;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Drives operations on the server's region: many in flight for throughput, or one at a time for latency. */
public final class RegionWork {
    /** One kind of operation. A lane has at most one in flight, and has memory of its own at both ends. */
    public interface Operations {
        SendResult start(int lane, Completion done);

        /** Whether the lane's operation, which has just ended, gave the right data. */
        default boolean ended(int lane, long value) {
            return true;
        }

        /** Checks, once the clock has stopped, all that the operations have left behind. */
        default void verify() throws IOException {}
    }

    private final Client client;
    private final Operations operations;
    private final int depth;
    private final Deque<Lane> idle = new ArrayDeque<>();

    public RegionWork(Client client, Operations operations, int depth) {
        this.client = client;
        this.operations = operations;
        this.depth = depth;
        for (int lane = 0; lane < depth; lane++) {
            idle.add(new Lane(lane));
        }
    }

    public long pipelined(long count, long nanos) throws IOException {
        long start = System.nanoTime();
        long done = 0;
        do {
            done += refill(count - done);
        } while (done < count && System.nanoTime() - start < nanos);
        awaitIdle(depth);
        return done;
    }

    public void roundTrip() throws IOException {
        start(idle.remove());
        awaitIdle(depth);
    }

    private int refill(long most) throws IOException {
        awaitIdle(1);
        int batch = (int) Math.min(idle.size(), most);
        for (int i = 0; i < batch; i++) {
            start(idle.remove());
        }
        client.poll();
        return batch;
    }

    private void start(Lane lane) throws IOException {
        boolean accepted;
        do {
            accepted = client.accepted(operations.start(lane.index, lane));
        } while (!accepted);
    }

    private void awaitIdle(int lanes) throws IOException {
        while (idle.size() < lanes) {
            client.await();
        }
    }

    private final class Lane implements Completion {
        final int index;

        Lane(int index) {
            this.index = index;
        }

        @Override
        public void onComplete(long value, @Nullable FarwireException failure) {
            if (failure != null) {
                client.fail(failure);
            } else if (!operations.ended(index, value)) {
                client.fail(Client.wrongData("an operation on the server's memory"));
            }
            idle.add(this);
        }
    }
}
