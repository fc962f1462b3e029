package io.farwire.cli.bench;

import io.farwire.Message;
import java.io.IOException;
import org.HdrHistogram.Histogram;

/** One message at a time, to the server and back. */
final class PingPong implements Work {
    private final Client client;
    private final Payload payload;
    private final PayloadSender outbox;
    private final Histogram times;
    private long echoed;
    private long echoedAt;

    PingPong(Client client, Plan plan, Histogram times) {
        this.client = client;
        this.payload = new Payload(plan.size());
        this.outbox = new PayloadSender(client, payload, 2);
        this.times = times;
        client.onMessage(this::onEcho);
    }

    @Override
    public long run(long count, long nanos) throws IOException {
        long start = System.nanoTime();
        long done = 0;
        do {
            roundTrip();
        } while (++done < count && echoedAt - start < nanos);
        return done;
    }

    private void roundTrip() throws IOException {
        long sentAt = System.nanoTime();
        outbox.send();
        while (echoed < outbox.sent()) {
            client.await();
        }
        times.recordValue(echoedAt - sentAt);
    }

    private void onEcho(Message echo) {
        echoedAt = System.nanoTime();
        if (echoed == outbox.sent() || !payload.matches(echo, echoed)) {
            client.fail(Client.wrongData("echo " + echoed));
        }
        echoed++;
    }
}
