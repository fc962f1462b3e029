package io.farwire.internal.connection;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Completion;
import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.Grant;
import io.farwire.Limits;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.ReplyHandler;
import io.farwire.SendListener;
import io.farwire.SendResult;
import io.farwire.Stats;
import io.farwire.Transport;
import io.farwire.internal.connection.receive.ReceiveQueue;
import io.farwire.internal.connection.rpc.FutureReply;
import io.farwire.internal.connection.send.BlockingSender;
import io.farwire.internal.connection.send.FileRange;
import io.farwire.internal.connection.send.MessageSender;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.WriteThrough;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.stats.Snapshot;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A session as the application sees it. It holds no state of its own, and any thread may call it. */
final class FarwireConnection implements StreamConnection {
    private final Session session;
    private final Line line;
    private final MessageSender sender;
    private final HandshakeResult agreement;
    private final @Nullable ReceiveQueue receiveQueue;
    private final BlockingSender blocking;

    FarwireConnection(
            Session session, HandshakeResult agreement, @Nullable ReceiveQueue receiveQueue, BooleanSupplier mayBlock) {
        this.session = session;
        this.line = session.line;
        this.sender = session.sender;
        this.agreement = agreement;
        this.receiveQueue = receiveQueue;
        this.blocking = new BlockingSender(session, mayBlock);
    }

    @Override
    public Transport transport() {
        return line.link.transport();
    }

    @Override
    public List<Fallback> fallbacks() {
        return agreement.fallbacks();
    }

    @Override
    public InetSocketAddress localAddress() {
        return agreement.localAddress();
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return agreement.remoteAddress();
    }

    @Override
    public byte[] greeting() {
        return agreement.greeting().application();
    }

    @Override
    public long peerIncarnation() {
        return agreement.greeting().incarnation();
    }

    @Override
    public Limits peerLimits() {
        return line.peer;
    }

    @Override
    public Executor executor() {
        return line.loop;
    }

    @Override
    public Stats stats() {
        return new Snapshot(
                Arrays.stream(Metric.values()).collect(Collectors.toMap(metric -> metric, session::measure)),
                fallbacks().stream().collect(Collectors.groupingBy(Fallback::reason, Collectors.counting())),
                line.link.portCounters());
    }

    @Override
    public WriteThrough writeThrough() {
        return session.messagesOut.writeThrough;
    }

    @Override
    public SendResult trySend(MemorySegment source, long offset, long length) {
        return sender.send(source, offset, length);
    }

    @Override
    public SendResult trySend(MemorySegment[] parts) {
        return sender.send(parts);
    }

    @Override
    public SendResult trySend(Message message) {
        return sender.forward(message);
    }

    @Override
    public SendResult trySend(Buffer message) {
        return sender.send(message, null);
    }

    @Override
    public SendResult trySend(Buffer message, SendListener listener) {
        return sender.send(message, Objects.requireNonNull(listener));
    }

    @Override
    public SendResult tryLend(MemorySegment[] parts, Completion done) {
        return sender.lend(parts, done);
    }

    @Override
    public CompletableFuture<Void> sendFile(FileChannel file, long position, long length) {
        return sender.sendFile(new FileRange(file, position, length));
    }

    @Override
    public void send(MemorySegment message, Duration timeout) throws FarwireException, InterruptedException {
        try {
            blocking.send(message, timeout);
        } catch (IllegalStateException thrown) {
            throw closedUnder(thrown);
        }
    }

    @Override
    public void send(Buffer message, Duration timeout) throws FarwireException, InterruptedException {
        blocking.send(message, timeout);
    }

    @Override
    public void requestWritable() {
        line.space.full(Writability.QUEUE);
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
        session.callbacks.pause();
    }

    @Override
    public void resume() {
        session.callbacks.resume();
    }

    @Override
    public SendResult tryRequest(MemorySegment request, Duration timeout, ReplyHandler handler, long context) {
        return session.requests.request(request, timeout, handler, context);
    }

    @Override
    public SendResult tryRequest(Buffer request, Duration timeout, ReplyHandler handler, long context) {
        return session.requests.request(request, timeout, handler, context);
    }

    @Override
    public void cancelRequest(ReplyHandler handler, long context) {
        line.onLoop(() -> session.requests.cancel(handler, context));
    }

    @Override
    public CompletableFuture<Message> requestAsync(MemorySegment request, Duration timeout) {
        return future(reply -> tryRequest(request, timeout, reply, 0));
    }

    @Override
    public CompletableFuture<Message> requestAsync(Buffer request, Duration timeout) {
        try (request) {
            return future(reply -> tryRequest(request, timeout, reply, 0));
        }
    }

    private CompletableFuture<Message> future(Function<ReplyHandler, SendResult> offer) {
        FutureReply reply = new FutureReply(line.loop);
        SendResult result = offer.apply(reply);
        return result == SendResult.ACCEPTED
                ? reply.cancelling(this)
                : CompletableFuture.failedFuture(session.requests.refusal(result));
    }

    @Override
    public Message request(MemorySegment request, Duration timeout) throws FarwireException, InterruptedException {
        try {
            return blocking.request(request, timeout);
        } catch (IllegalStateException thrown) {
            throw closedUnder(thrown);
        }
    }

    /** A node that closes during a call frees the memory that the call was copying to. */
    private FarwireException closedUnder(IllegalStateException thrown) {
        if (!line.loop.isClosed() || !blocking.areAllowed()) {
            throw thrown;
        }
        return line.refusedAsClosed();
    }

    @Override
    public void reply(long requestId, MemorySegment reply) {
        session.responder.reply(requestId, reply);
    }

    @Override
    public void reply(long requestId, Buffer reply) {
        session.responder.reply(requestId, reply);
    }

    @Override
    public CompletableFuture<Void> replyFile(long requestId, FileChannel file, long position, long length) {
        return session.responder.files.reply(requestId, new FileRange(file, position, length));
    }

    @Override
    public void replyError(long requestId, String reason) {
        session.responder.replyError(requestId, reason);
    }

    @Override
    public Grant grant(Region region, long offset, long length, Access... rights) {
        return session.grants.grant(OptionalLong.empty(), region, offset, length, rights);
    }

    @Override
    public Grant announce(long id, Region region, long offset, long length, Access... rights) {
        return session.grants.grant(OptionalLong.of(id), region, offset, length, rights);
    }

    @Override
    public CompletableFuture<RemoteRegion> lookup(long id) {
        return session.directory.lookup(id);
    }

    @Override
    public CompletableFuture<RemoteRegion> redeem(long token) {
        return session.directory.redeem(token);
    }

    @Override
    public CompletableFuture<Void> drain() {
        return session.closing.drain();
    }

    @Override
    public CompletableFuture<FarwireException> closed() {
        return session.closed.copy();
    }

    @Override
    public void abort() {
        session.report.waive();
        FarwireException cause = new FarwireException(FarwireException.Code.ABORTED, "The application aborted it.");
        line.aborting(cause);
        stop(() -> line.fail(cause));
    }

    @Override
    public void close() {
        close(session.closing::close);
    }

    @Override
    public void closeWhenDrained() {
        close(session.closing::closeWhenDrained);
    }

    private void close(Runnable how) {
        stop(how);
        if (blocking.areAllowed()) {
            session.report.await();
        }
    }

    @Override
    public void sendEmpty() {
        SendLane lane = session.messagesOut;
        lane.submitIgnoringBound(lane.items.create(Frames.MESSAGE, IdAllocator.NONE));
    }

    @Override
    public void crash(Throwable thrown) {
        session.crash(thrown);
    }

    @Override
    public int peerWindow() {
        return line.peer.window();
    }

    @Override
    public void announceClose() {
        line.onLoop(session.closing::announce);
    }

    private void stop(Runnable how) {
        session.stopAccepting();
        if (receiveQueue != null) {
            pause();
            receiveQueue.shut();
        }
        line.onLoop(how);
    }

    @Override
    public String toString() {
        return "the " + transport() + " connection to " + remoteAddress();
    }
}
