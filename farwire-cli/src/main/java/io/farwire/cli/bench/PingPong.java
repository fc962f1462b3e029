package io.farwire.cli.bench;

import java.io.IOException;

/** One message at a time, to the server and back. */
public final class PingPong {
    private final Client client;
    private final PayloadSender outbox;
    private long echoed;

    public PingPong(Client client, Plan plan) {
        this.client = client;
        this.outbox = new PayloadSender(client, plan, 2);
        Payload payload = new Payload(plan.size());
        client.onMessage(echo -> {
            if (echoed == outbox.sent() || (plan.verified() && !payload.matches(echo, echoed))) {
                client.fail(Client.wrongData("echo " + echoed));
            }
            echoed++;
        });
    }

    public void roundTrip() throws IOException {
        outbox.send();
        while (echoed < outbox.sent()) {
            client.await();
        }
    }
}
