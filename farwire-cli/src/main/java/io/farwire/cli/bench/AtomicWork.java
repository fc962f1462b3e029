package io.farwire.cli.bench;

import io.farwire.Completion;
import io.farwire.RemoteRegion;
import io.farwire.SendResult;
import java.io.IOException;

/** Fetch-and-add on one word. In whatever order they take effect, the values fetched are 0, 1, 2 and so on. */
final class AtomicWork implements RegionWork.Operations {
    private final Client client;
    private final RemoteRegion region;
    private long count;
    private long fetchedLessExpected;

    AtomicWork(Client client, RemoteRegion region) {
        this.client = client;
        this.region = region;
    }

    @Override
    public SendResult start(int lane, Completion done) {
        return region.tryFetchAndAdd(0, 1, done);
    }

    @Override
    public boolean ended(int lane, long value) {
        fetchedLessExpected += value - count++;
        return value >= 0;
    }

    @Override
    public void verify() throws IOException {
        if (fetchedLessExpected != 0 || client.await(region.fetchAndAdd(0, 0)) != count) {
            throw Client.wrongData("the server's counter");
        }
    }
}
