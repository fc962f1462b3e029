package io.farwire.recorded;

import static io.farwire.recorded.RecordedEnds.CLIENT;
import static io.farwire.recorded.RecordedEnds.SERVER;

import io.farwire.Transport;
import io.farwire.fuzz.FakeLink;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.wire.Hello;
import io.farwire.sim.Simulation;
import io.farwire.testkit.Recording;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.Set;

/** Links whose frames go through a recording, as a tag and a body, and a clock that moves only when it is told to. */
final class RecordedLinks implements AutoCloseable {
    /** The two ends of a link. */
    final class Cable {
        final FakeLink client;
        final FakeLink server;

        /** Either card may be null. */
        Cable(RemoteAccess clientCard, RemoteAccess serverCard) {
            client = new FakeLink((tag, body) -> carry(true, tag, body), clientCard);
            server = new FakeLink((tag, body) -> carry(false, tag, body), serverCard);
        }

        FakeLink end(boolean isClient) {
            return isClient ? client : server;
        }

        private void carry(boolean fromClient, int tag, byte[] body) {
            byte[] frame = recording.pass(fromClient ? CLIENT : SERVER, framed(tag, body));
            later(() -> arrive(end(!fromClient), frame));
        }
    }

    private final Simulation sim = new Simulation(1);
    private final EventLoop loop = sim.newLoop();
    private final MemoryPool pool = new MemoryPool(1 << 20, Runnable::run);
    private final Queue<Runnable> inFlight = new ArrayDeque<>();
    private final Recording recording;

    RecordedLinks(String name) {
        recording = new Recording(name);
    }

    static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** A link on which the server's frames are checked, and which is given the client's from the recording. */
    FakeLink scripted(RemoteAccess card) {
        return new FakeLink((tag, body) -> recording.pass(SERVER, framed(tag, body)), card);
    }

    /** Gives a link the client's next frame of this recording, so many times. */
    void playClient(FakeLink link, int frames) {
        for (int frame = 0; frame < frames; frame++) {
            arrive(link, recording.play(CLIENT));
            settle();
        }
    }

    private static byte[] framed(int tag, byte[] body) {
        return littleEndian(new byte[Integer.BYTES + body.length])
                .putInt(tag)
                .put(body)
                .array();
    }

    private static void arrive(FakeLink link, byte[] frame) {
        link.arrive(littleEndian(frame).getInt(), Arrays.copyOfRange(frame, Integer.BYTES, frame.length));
    }

    NodeContext node(Config config, boolean isClient) {
        return new NodeContext(config, pool, this::later, RecordedEnds.counting(isClient ? 0xC0 : 0x50));
    }

    LinkContext link(Config config, Set<Transport> transports) {
        return new LinkContext(loop, Hello.of(config, transports), new Counters());
    }

    void later(Runnable event) {
        inFlight.add(event);
    }

    /** Delivers one frame at a time, in order, until nothing more is said. */
    void settle() {
        while (loop.poll() > 0 || !inFlight.isEmpty()) {
            if (!inFlight.isEmpty()) {
                inFlight.remove().run();
            }
        }
    }

    void pass(Duration time) {
        sim.runFor(time);
        settle();
    }

    @Override
    public void close() {
        loop.close();
        pool.close();
        recording.close();
    }
}
