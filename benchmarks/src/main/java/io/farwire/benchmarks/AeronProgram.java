package io.farwire.benchmarks;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import io.farwire.testkit.Await;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.function.Consumer;
import org.agrona.concurrent.AgentInvoker;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Aeron IPC, busy-spinning, with exclusive publications and claimed buffers. The server's thread also runs the media
 * driver now and then, since with two cores a thread of the driver's own would have to displace one of the two ends.
 */
public final class AeronProgram implements Program {
    private static final int OUT = 1;
    private static final int BACK = 2;
    private static final long REPORT = -1;
    private static final long STOP = -2;
    private static final int FRAGMENTS_PER_POLL = 256;
    /** The driver has to run well before a publisher has used half of the smallest term. */
    private static final int MESSAGES_PER_DUTY = 1024;

    private static final int IDLE_POLLS_PER_DUTY = 4096;

    private final BufferClaim claim = new BufferClaim();
    private long received;
    private long last;

    public AeronProgram() {}

    @Override
    public void serve(Job job, Consumer<String> onListening) throws Exception {
        MediaDriver.Context settings = new MediaDriver.Context()
                .aeronDirectoryName("/dev/shm/farwire-bench-aeron-"
                        + ProcessHandle.current().pid())
                .threadingMode(ThreadingMode.INVOKER)
                .termBufferSparseFile(false)
                .dirDeleteOnStart(true)
                .dirDeleteOnShutdown(true);
        try (MediaDriver driver = MediaDriver.launch(settings);
                Aeron aeron = Aeron.connect(new Aeron.Context()
                        .aeronDirectoryName(driver.aeronDirectoryName())
                        .driverAgentInvoker(driver.sharedAgentInvoker())
                        .useConductorAgentInvoker(true)
                        .preTouchMappedMemory(true))) {
            Subscription in = aeron.addSubscription(channel(job), OUT);
            ExclusivePublication out = aeron.addExclusivePublication(channel(job), BACK);
            onListening.accept(driver.aeronDirectoryName());
            AgentInvoker duty = driver.sharedAgentInvoker();
            while (!in.isConnected() || !out.isConnected()) {
                duty.invoke();
                aeron.conductorAgentInvoker().invoke();
            }
            serve(job, in.imageAtIndex(0), out, () -> {
                duty.invoke();
                aeron.conductorAgentInvoker().invoke();
            });
        }
    }

    private void serve(Job job, Image in, ExclusivePublication out, Runnable duty) {
        boolean echoes = job.text("work").equals("latency");
        FragmentHandler handler = (buffer, offset, length, _) -> {
            last = buffer.getLong(offset);
            if (last == received) {
                received++;
            }
            if (last != STOP && (echoes || last == REPORT)) {
                while (out.tryClaim(length, claim) < 0) {
                    duty.run();
                }
                claim.putBytes(buffer, offset, length).commit();
            }
        };
        for (int busy = 0, idle = 0; last != STOP; ) {
            int count = in.poll(handler, FRAGMENTS_PER_POLL);
            busy += count;
            idle = count == 0 ? idle + 1 : 0;
            if (busy >= MESSAGES_PER_DUTY || idle >= IDLE_POLLS_PER_DUTY) {
                duty.run();
                busy = 0;
                idle = 0;
            } else if (count == 0) {
                Thread.onSpinWait();
            }
        }
    }

    @Override
    public Map<Figure, Double> measure(Job job, String directory) throws Exception {
        UnsafeBuffer payload = new UnsafeBuffer(ByteBuffer.allocateDirect(job.size()));
        try (Aeron aeron = Aeron.connect(new Aeron.Context()
                .aeronDirectoryName(directory)
                .preTouchMappedMemory(true)
                .errorHandler(_ -> {}))) {
            ExclusivePublication out = aeron.addExclusivePublication(channel(job), OUT);
            Subscription back = aeron.addSubscription(channel(job), BACK);
            Await.until("Aeron connects", () -> out.isConnected() && back.isConnected());
            Image in = back.imageAtIndex(0);
            FragmentHandler ignore = (_, _, _, _) -> {};
            Meter.RoundTrip trip = () -> {
                send(out, payload, REPORT);
                while (in.poll(ignore, 1) == 0) {
                    Thread.onSpinWait();
                }
            };
            Map<Figure, Double> figures = job.text("work").equals("latency")
                    ? Meter.latency(job, trip)
                    : Meter.throughput(job, deadline -> {
                        long before = last;
                        while (System.nanoTime() - deadline < 0) {
                            sendBatch(out, payload);
                        }
                        trip.run();
                        return last - before;
                    });
            send(out, payload, STOP);
            return figures;
        }
    }

    private void sendBatch(ExclusivePublication out, UnsafeBuffer payload) {
        for (int i = 0; i < FRAGMENTS_PER_POLL; i++) {
            send(out, payload, last++);
        }
    }

    private void send(ExclusivePublication out, UnsafeBuffer payload, long number) {
        payload.putLong(0, number);
        while (out.tryClaim(payload.capacity(), claim) < 0) {
            Thread.onSpinWait();
        }
        claim.putBytes(payload, 0, payload.capacity()).commit();
    }

    private static String channel(Job job) {
        return "aeron:ipc?term-length=" + job.text("term");
    }
}
