package io.farwire.cli.bench;

import java.io.IOException;

/** Messages one way, as fast as they are taken, until the server has confirmed the last. */
public final class Throughput implements Work {
    /** Between polls. What outruns the receive window is queued, and so copied twice. */
    private static final int BURST_BYTES = 256 * 1024;

    static final int MAX_BURST = 256;

    private final Client client;
    private final PayloadSender outbox;
    private final int burst;

    public Throughput(Client client, Plan plan) {
        this.client = client;
        this.outbox = new PayloadSender(client, plan, plan.depth());
        this.burst = Math.clamp(BURST_BYTES / Math.max(plan.size(), 1), 1, MAX_BURST);
    }

    @Override
    public long run(long count, long nanos) throws IOException {
        long start = System.nanoTime();
        long done = 0;
        do {
            int messages = (int) Math.min(burst, count - done);
            sendBurst(messages);
            done += messages;
        } while (done < count && System.nanoTime() - start < nanos);
        long confirmed = client.ask(new byte[0]);
        if (confirmed != outbox.sent()) {
            throw Client.wrongData("message " + confirmed);
        }
        return done;
    }

    private void sendBurst(int messages) throws IOException {
        for (int i = 0; i < messages; i++) {
            outbox.send();
        }
        client.poll();
    }
}
