package io.farwire.benchmarks;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.Header;
import io.farwire.testkit.Await;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Aeron IPC, busy-spinning, with exclusive publications and claimed buffers. The server's thread also runs the media
 * driver now and then, since with two cores a thread of the driver's own would have to displace one of the two ends.
 */
final class AeronContender implements PairedContender {
    private static final int OUT = 1;
    private static final int BACK = 2;
    /** In place of a message's number: asks for an echo. */
    private static final long ECHO = -1;

    private static final int FRAGMENTS_PER_POLL = 256;

    /** Longer than any wait between two turns. */
    private static final Duration PAUSE = Duration.ofHours(1);

    @Override
    public Server listen(Job job) {
        return new AeronServer(job);
    }

    @Override
    public Client connect(Job job, String directory) {
        return new AeronClient(job, directory);
    }

    private static Aeron.Context context(String directory) {
        return new Aeron.Context()
                .aeronDirectoryName(directory)
                .driverTimeoutMs(PAUSE.toMillis())
                .useConductorAgentInvoker(true)
                .preTouchMappedMemory(true);
    }

    private static String channel(Job job) {
        return "aeron:ipc?term-length=" + job.text("term");
    }

    private static final class AeronServer implements Server, FragmentHandler {
        /** The driver has to run well before a publisher has used half of the smallest term. */
        private static final int MESSAGES_PER_DUTY = 1024;

        private static final int IDLE_POLLS_PER_DUTY = 4096;

        private final BufferClaim claim = new BufferClaim();
        private final MediaDriver driver;
        private final Aeron aeron;
        private final Subscription subscription;
        private final ExclusivePublication out;
        private long received;

        AeronServer(Job job) {
            driver = MediaDriver.launch(new MediaDriver.Context()
                    .aeronDirectoryName("/dev/shm/farwire-bench-" + UUID.randomUUID())
                    .threadingMode(ThreadingMode.INVOKER)
                    .clientLivenessTimeoutNs(PAUSE.toNanos())
                    .publicationUnblockTimeoutNs(2 * PAUSE.toNanos())
                    .termBufferSparseFile(false));
            aeron = Aeron.connect(context(address()).driverAgentInvoker(driver.sharedAgentInvoker()));
            subscription = aeron.addSubscription(channel(job), OUT);
            out = aeron.addExclusivePublication(channel(job), BACK);
        }

        @Override
        public String address() {
            return driver.aeronDirectoryName();
        }

        @Override
        public void serveWhile(BooleanSupplier hasTurn) {
            duty();
            if (!subscription.isConnected()) {
                return;
            }
            Image in = subscription.imageAtIndex(0);
            for (int busy = 0, idle = 0; hasTurn.getAsBoolean(); ) {
                int count = in.poll(this, FRAGMENTS_PER_POLL);
                busy += count;
                idle = count == 0 ? idle + 1 : 0;
                if (busy >= MESSAGES_PER_DUTY || idle >= IDLE_POLLS_PER_DUTY) {
                    duty();
                    busy = 0;
                    idle = 0;
                } else if (count == 0) {
                    Thread.onSpinWait();
                }
            }
        }

        @Override
        public void onFragment(DirectBuffer buffer, int offset, int length, Header header) {
            long number = buffer.getLong(offset);
            if (number == received) {
                received++;
            } else if (number == ECHO) {
                while (out.tryClaim(length, claim) < 0) {
                    duty();
                }
                claim.putBytes(buffer, offset, length).commit();
            }
        }

        private void duty() {
            driver.sharedAgentInvoker().invoke();
            aeron.conductorAgentInvoker().invoke();
        }

        @Override
        public void deleteFiles() {
            driver.context().deleteDirectory();
        }
    }

    private static final class AeronClient implements Client, Meter.Echoes {
        private static final FragmentHandler IGNORE = (_, _, _, _) -> {};

        private final BufferClaim claim = new BufferClaim();
        private final Job job;
        private final UnsafeBuffer payload;
        private final Aeron aeron;
        private final ExclusivePublication out;
        private final Image in;
        private long sent;

        AeronClient(Job job, String directory) {
            this.job = job;
            payload = new UnsafeBuffer(ByteBuffer.allocateDirect(job.size()));
            aeron = Aeron.connect(context(directory));
            out = aeron.addExclusivePublication(channel(job), OUT);
            Subscription back = aeron.addSubscription(channel(job), BACK);
            Await.until("Aeron connects", () -> {
                aeron.conductorAgentInvoker().invoke();
                return out.isConnected() && back.isConnected();
            });
            in = back.imageAtIndex(0);
        }

        @Override
        public void run(Meter meter, long nanos) throws Exception {
            aeron.conductorAgentInvoker().invoke();
            switch (job.text("work")) {
                case "latency" -> meter.roundTrips(this::ping, nanos);
                case "load" -> meter.paced(this, job.number("rate"), nanos);
                case "rate" -> meter.burst(this::stream, nanos);
                default -> throw new IllegalArgumentException(job.toString());
            }
        }

        private void ping() {
            send(ECHO);
            while (in.poll(IGNORE, 1) == 0) {
                Thread.onSpinWait();
            }
        }

        private long stream(long deadline) {
            long before = sent;
            while (System.nanoTime() - deadline < 0) {
                sendBatch();
            }
            ping();
            return sent - before;
        }

        private void sendBatch() {
            for (int i = 0; i < FRAGMENTS_PER_POLL; i++) {
                send(sent++);
            }
        }

        private void send(long number) {
            while (!trySend(number)) {
                Thread.onSpinWait();
            }
        }

        private boolean trySend(long number) {
            payload.putLong(0, number);
            if (out.tryClaim(payload.capacity(), claim) < 0) {
                return false;
            }
            claim.putBytes(payload, 0, payload.capacity()).commit();
            return true;
        }

        @Override
        public boolean offer() {
            return trySend(ECHO);
        }

        @Override
        public long collect() {
            return in.poll(IGNORE, FRAGMENTS_PER_POLL);
        }
    }
}
