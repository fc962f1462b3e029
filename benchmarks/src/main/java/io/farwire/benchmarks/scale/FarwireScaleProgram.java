package io.farwire.benchmarks.scale;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.benchmarks.Job;
import java.time.Duration;

/** Farwire as a newcomer would use it: default settings, callbacks at the server and blocking calls at the client. */
public final class FarwireScaleProgram extends ScaleProgram implements Handler {

    private static final Duration WAIT = Duration.ofMinutes(1);

    @SuppressWarnings("NullAway.Init") // By start.
    private Node node;

    public FarwireScaleProgram() {}

    @Override
    void start(Job job) {
        node = Node.open(job.settings());
    }

    @Override
    String listen(Job job) throws FarwireException {
        return node.listen(job.text("listen"), _ -> this).address().toString();
    }

    @Override
    Peer connect(String address) throws FarwireException, InterruptedException {
        Connection connection = node.connect(address);
        return new Peer() {
            @Override
            public void roundTrip(int bytes) throws FarwireException, InterruptedException {
                connection.request(new byte[bytes], WAIT).close();
            }

            @Override
            public void close() {
                connection.close();
            }
        };
    }

    @Override
    void stop() {
        node.close();
    }

    @Override
    long lockedBytes() {
        return node.stats().get(Metric.REGISTERED_BYTES);
    }

    @Override
    public void onOpen(Connection connection) {
        onOpen();
    }

    @Override
    public void onMessage(Connection connection, Message message) {}

    @Override
    public void onRequest(Connection connection, Message request) {
        connection.reply(request.requestId(), request.segment());
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        onClosed();
    }
}
