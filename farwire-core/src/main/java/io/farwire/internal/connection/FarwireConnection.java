package io.farwire.internal.connection;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.ConnectionSecurity;
import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.Grant;
import io.farwire.Lane;
import io.farwire.Limits;
import io.farwire.Message;
import io.farwire.PathStats;
import io.farwire.Priority;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.Stats;
import io.farwire.Transport;
import io.farwire.internal.connection.mux.FarwireLane;
import io.farwire.internal.connection.mux.IncomingLanes;
import io.farwire.internal.connection.mux.OutgoingLanes;
import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.connection.receive.ReceiveQueue;
import io.farwire.internal.connection.rma.LocalGrants;
import io.farwire.internal.connection.rma.RemoteGrants;
import io.farwire.internal.connection.send.BlockingSender;
import io.farwire.internal.connection.send.FileRange;
import io.farwire.internal.lane.WriteThrough;
import io.farwire.internal.lane.bulk.SharedBuffers;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.spi.IoLoop;
import io.farwire.spi.StreamConnection;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A connection as the application sees it. It only passes each call to the part that does it. Any thread may call it. */
final class FarwireConnection extends FarwireLane implements StreamConnection, PathControl {
    private final EventLoop loop;
    private final ConnectionScheduler scheduler;
    private final HandlerDispatcher dispatcher;
    private final LocalGrants localGrants;
    private final RemoteGrants remoteGrants;
    private final SharedBuffers sharedBuffers;
    private final SyncMarkers syncs;
    private final Lifecycle lifecycle;
    private final CloseReport report;
    private final CompletableFuture<FarwireException> closed;
    private final ConnectionGauges gauges;
    private final OutgoingLanes outgoing;
    private final IncomingLanes incoming;
    private final HandshakeResult handshake;
    private final ConnectionLinks links;
    private final @Nullable ReceiveQueue receiveQueue;
    private final WriteThrough writeThrough;
    private final BlockingSender blocking;
    private volatile @Nullable Object attachment;
    private volatile InetSocketAddress localAddress;
    private volatile InetSocketAddress remoteAddress;

    FarwireConnection(
            HandshakeResult handshake,
            ConnectionLinks links,
            EventLoop loop,
            ConnectionScheduler scheduler,
            OutgoingLanes outgoing,
            IncomingLanes incoming,
            @Nullable ReceiveQueue receiveQueue,
            HandlerDispatcher dispatcher,
            LocalGrants localGrants,
            RemoteGrants remoteGrants,
            SharedBuffers sharedBuffers,
            SyncMarkers syncs,
            Lifecycle lifecycle,
            CloseReport report,
            CompletableFuture<FarwireException> closed,
            ConnectionGauges gauges) {
        super(outgoing.defaultLane().api());
        this.writeThrough = outgoing.defaultLane().writeThrough();
        this.blocking = outgoing.defaultLane().blocking();
        this.handshake = handshake;
        this.localAddress = handshake.localAddress();
        this.remoteAddress = handshake.remoteAddress();
        this.links = links;
        this.loop = loop;
        this.scheduler = scheduler;
        this.outgoing = outgoing;
        this.incoming = incoming;
        this.receiveQueue = receiveQueue;
        this.dispatcher = dispatcher;
        this.localGrants = localGrants;
        this.remoteGrants = remoteGrants;
        this.sharedBuffers = sharedBuffers;
        this.syncs = syncs;
        this.lifecycle = lifecycle;
        this.report = report;
        this.closed = closed;
        this.gauges = gauges;
    }

    @Override
    public Transport transport() {
        return links.link().transport();
    }

    @Override
    public Buffer buffer(long size) {
        return sharedBuffers.take(size);
    }

    @Override
    public List<PathStats> paths() {
        return links.paths();
    }

    @Override
    public CompletableFuture<Boolean> endCardPath() {
        CompletableFuture<Boolean> ended = scheduler.newFuture();
        if (!scheduler.onLoop(() -> ended.complete(scheduler.isOpen() && links.endCardPath()))) {
            ended.complete(false);
        }
        return ended;
    }

    @Override
    public List<Fallback> fallbacks() {
        return handshake.fallbacks();
    }

    @Override
    public InetSocketAddress localAddress() {
        return localAddress;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return remoteAddress;
    }

    @Override
    public void standFor(InetSocketAddress local, InetSocketAddress remote) {
        localAddress = local;
        remoteAddress = remote;
    }

    @Override
    public byte[] greeting() {
        return handshake.greeting().application();
    }

    @Override
    public long peerIncarnation() {
        return handshake.greeting().incarnation();
    }

    @Override
    public ConnectionSecurity security() {
        return handshake.security();
    }

    @Override
    public Limits peerLimits() {
        return handshake.peer();
    }

    @Override
    public Executor executor() {
        return loop;
    }

    @Override
    public Stats stats() {
        return gauges.snapshot(fallbacks());
    }

    @Override
    public IoLoop loop() {
        return loop;
    }

    @Override
    public int writeThrough(Bytes source, long available) {
        return writeThrough.write(source, available);
    }

    @Override
    public int writeBehind(Bytes source, long available) {
        return writeThrough.queue(source, available);
    }

    @Override
    public void awaitSent() {
        writeThrough.awaitSent();
    }

    @Override
    public boolean acceptsWrites() {
        return writeThrough.isOpen();
    }

    @Override
    public void publishStatus(long status) {
        links.link().publishStatus(status);
    }

    @Override
    public long finalPeerStatus() {
        return links.link().finalPeerStatus();
    }

    @Override
    public Lane lane(String name) {
        return outgoing.named(name, null);
    }

    @Override
    public Lane lane(String name, Priority priority) {
        return outgoing.named(name, Objects.requireNonNull(priority));
    }

    @Override
    public void attach(@Nullable Object given) {
        attachment = given;
    }

    @Override
    public @Nullable Object attachment() {
        return attachment;
    }

    @Override
    public @Nullable Message receive() throws FarwireException, InterruptedException {
        return receive(Deadlines.FOREVER);
    }

    @Override
    public @Nullable Message receive(Duration timeout) throws FarwireException, InterruptedException {
        if (receiveQueue == null) {
            throw new IllegalStateException(
                    "This connection's messages go to its handler. To receive(), open it with Handler.blocking().");
        }
        if (timeout.isPositive()) {
            blocking.checkAllowed();
        }
        return receiveQueue.take(timeout);
    }

    @Override
    public void pause() {
        dispatcher.pause();
    }

    @Override
    public void resume() {
        dispatcher.resume();
    }

    @Override
    public void reply(long requestId, MemorySegment[] parts) {
        incoming.owing(requestId).responder().reply(requestId, parts);
    }

    @Override
    public void reply(long requestId, MemorySegment reply) {
        incoming.owing(requestId).responder().reply(requestId, reply);
    }

    @Override
    public void reply(long requestId, Buffer reply) {
        incoming.owing(requestId).responder().reply(requestId, reply);
    }

    @Override
    public CompletableFuture<Void> replyFile(long requestId, FileChannel file, long position, long length) {
        return incoming.owing(requestId).fileReplies().reply(requestId, new FileRange(file, position, length));
    }

    @Override
    public void replyError(long requestId, String reason) {
        incoming.owing(requestId).responder().replyError(requestId, reason);
    }

    @Override
    public Grant grant(Region region, long offset, long length, Access... rights) {
        return localGrants.grant(OptionalLong.empty(), region, offset, length, rights);
    }

    @Override
    public Grant announce(long id, Region region, long offset, long length, Access... rights) {
        return localGrants.grant(OptionalLong.of(id), region, offset, length, rights);
    }

    @Override
    public CompletableFuture<RemoteRegion> lookup(long id) {
        return remoteGrants.lookup(id);
    }

    @Override
    public CompletableFuture<RemoteRegion> redeem(long token) {
        return remoteGrants.redeem(token);
    }

    @Override
    public CompletableFuture<Void> drain() {
        return syncs.drain();
    }

    @Override
    public CompletableFuture<FarwireException> closed() {
        report.onWatched();
        return closed.copy();
    }

    @Override
    public void abort() {
        report.waive();
        FarwireException cause = new FarwireException(FarwireException.Code.ABORTED, "The application aborted it.");
        scheduler.aborting(cause);
        stop(() -> scheduler.fail(cause));
    }

    @Override
    public void close() {
        close(lifecycle::close);
    }

    @Override
    public void closeWhenDrained() {
        close(() -> lifecycle.closeAfter(drain()));
    }

    private void close(Runnable how) {
        stop(how);
        if (blocking.areAllowed()) {
            report.await(closed);
        }
    }

    @Override
    public void sendEmpty() {
        outgoing.defaultLane().sender().sendEmpty();
    }

    @Override
    public void crash(Throwable thrown) {
        scheduler.crash(thrown);
    }

    @Override
    public int peerWindow() {
        return handshake.peer().window();
    }

    @Override
    public void announceClose() {
        scheduler.onLoop(lifecycle::warnPeer);
    }

    private void stop(Runnable how) {
        lifecycle.stopAccepting();
        if (receiveQueue != null) {
            pause();
            receiveQueue.shut();
        }
        scheduler.onLoop(how);
    }

    @Override
    public String toString() {
        return handshake.name();
    }
}
