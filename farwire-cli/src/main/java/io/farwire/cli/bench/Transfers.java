package io.farwire.cli.bench;

import io.farwire.Buffer;
import io.farwire.Completion;
import io.farwire.RemoteRegion;
import io.farwire.SendResult;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** READs or WRITEs between each lane's buffer and its part of the server's region. */
final class Transfers implements RegionWork.Operations {
    private final Client client;
    private final RemoteRegion region;
    private final boolean reading;
    private final Payload payload;
    private final Buffer[] buffers;
    private final MemorySegment[] memory;
    /** The sequence number that each lane's part of the region should hold. */
    private final long[] stored;

    private long turn;

    /** For reading, this fills the region first. */
    Transfers(Client client, RemoteRegion region, Plan plan) throws IOException {
        this.client = client;
        this.region = region;
        this.reading = plan.kind() == Kind.READ;
        this.payload = new Payload(plan.size());
        this.buffers = new Buffer[plan.depth()];
        this.memory = new MemorySegment[plan.depth()];
        this.stored = new long[plan.depth()];
        for (int lane = 0; lane < buffers.length; lane++) {
            buffers[lane] = client.buffer(plan.size());
            memory[lane] = buffers[lane].segment();
            stored[lane] = ++turn;
            payload.fill(memory[lane], stored[lane]);
            if (reading) {
                client.await(region.write(offset(lane), buffers[lane]));
                memory[lane].fill((byte) 0);
            }
        }
    }

    @Override
    public SendResult start(int lane, Completion done) {
        if (reading) {
            // A READ that moved nothing must not pass on the strength of the one before.
            payload.stamp(memory[lane], stored[lane] + 1);
            return region.tryRead(offset(lane), buffers[lane], done);
        }
        stored[lane] = ++turn;
        payload.stamp(memory[lane], stored[lane]);
        return region.tryWrite(offset(lane), buffers[lane], done);
    }

    @Override
    public boolean ended(int lane, long value) {
        return !reading || payload.matches(memory[lane], stored[lane], ++turn);
    }

    @Override
    public void verify() throws IOException {
        for (int lane = 0; lane < buffers.length; lane++) {
            memory[lane].fill((byte) 0);
            client.await(region.read(offset(lane), buffers[lane]));
            if (!payload.matches(memory[lane], stored[lane], 0)) {
                throw Client.wrongData("the server's memory");
            }
        }
    }

    private long offset(int lane) {
        return lane * payload.size();
    }
}
