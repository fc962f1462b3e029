package io.farwire.nio.internal.upgrade;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Transport;
import io.farwire.nio.internal.runtime.AddressPair;
import io.farwire.nio.internal.selector.LoopMember;
import io.farwire.nio.internal.selector.ProgressThread;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.HostedNode;
import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Finds out whether a host answers on the fabric at all. It dials a port where nothing listens, which that host's kernel
 * refuses within a round trip, however busy its programs are.
 *
 * <p>Setting a dial up can take this process far longer than a round trip. So it then dials its own address in the
 * same way, and starts the clock only once that has been refused.
 */
final class FabricProbe implements Handler {
    private static final int UNUSED_PORT = 1;

    private final CompletableFuture<Boolean> answered = new CompletableFuture<>();

    private final LoopMember loop;
    private final InetAddress local;
    private final IoLoop.Alarm silence;

    private FabricProbe(ProgressThread progressThread, InetAddress local) throws IOException {
        this.local = local;
        loop = progressThread.joinLoop(new Registrations());
        silence = loop.events.newAlarm(() -> finish(false));
        loop.onRevoke(() -> finish(true));
    }

    /** The result is false only if the host was silent. Any thread. */
    static CompletableFuture<Boolean> start(
            ProgressThread progressThread, AddressPair ends, long graceNanos, long limitNanos) throws IOException {
        FabricProbe probe = new FabricProbe(progressThread, ends.local().getAddress());
        var _ = probe.loop.events.submit(() -> probe.run(ends.remote().getAddress(), graceNanos, limitNanos));
        return probe.answered;
    }

    private void run(InetAddress remote, long graceNanos, long limitNanos) {
        silence.start(limitNanos);
        dial(remote, _ -> finish(true));
        long start = System.nanoTime();
        dial(local, _ -> {
            if (!answered.isDone()) {
                // A machine that was slow to refuse itself may be as slow to hear the other.
                silence.start(Math.max(graceNanos, System.nanoTime() - start));
            }
        });
    }

    private void dial(InetAddress host, Consumer<FarwireException> onRefusal) {
        InetSocketAddress from = new InetSocketAddress(local, 0);
        InetSocketAddress to = new InetSocketAddress(host, UNUSED_PORT);
        loop.own(loop.hosted.dial(
                new HostedLoop.Target(HostedNode.BootstrapTransport.CONNECTION_MANAGER, from, to, _ -> {}),
                new HostedLoop.Options(Transport.RDMA, null),
                new byte[0],
                this,
                onRefusal));
    }

    private void finish(boolean outcome) {
        silence.cancel();
        loop.close();
        answered.complete(outcome);
    }

    @Override
    public void onOpen(Connection unexpected) {
        unexpected.abort();
        finish(true);
    }

    @Override
    public void onMessage(Connection from, Message message) {}
}
