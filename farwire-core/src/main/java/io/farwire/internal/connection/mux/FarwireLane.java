package io.farwire.internal.connection.mux;

import io.farwire.Buffer;
import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.Lane;
import io.farwire.Message;
import io.farwire.MessageWriter;
import io.farwire.ReplyHandler;
import io.farwire.SendListener;
import io.farwire.SendResult;
import io.farwire.internal.connection.rpc.AsyncRequester;
import io.farwire.internal.connection.rpc.BlockingRequester;
import io.farwire.internal.connection.rpc.Requester;
import io.farwire.internal.connection.send.AsyncSender;
import io.farwire.internal.connection.send.BlockingSender;
import io.farwire.internal.connection.send.FileRange;
import io.farwire.internal.connection.send.FileSender;
import io.farwire.internal.connection.send.MessageSender;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.loop.EventLoop;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** A lane as the application sees it. It only passes each call to the part that does it. Any thread may call it. */
public class FarwireLane implements Lane {
    private final String name;
    private final AtomicBoolean paused;
    private final MessageSender sender;
    private final FileSender files;
    private final AsyncSender async;
    private final BlockingSender blocking;
    private final Requester requester;
    private final AsyncRequester asyncRequester;
    private final BlockingRequester blockingRequester;
    private final Writability writability;
    private final ConnectionScheduler scheduler;
    private final EventLoop loop;

    FarwireLane(
            String name,
            AtomicBoolean paused,
            MessageSender sender,
            FileSender files,
            AsyncSender async,
            BlockingSender blocking,
            Requester requester,
            AsyncRequester asyncRequester,
            BlockingRequester blockingRequester,
            Writability writability,
            ConnectionScheduler scheduler,
            EventLoop loop) {
        this.name = name;
        this.paused = paused;
        this.sender = sender;
        this.files = files;
        this.async = async;
        this.blocking = blocking;
        this.requester = requester;
        this.asyncRequester = asyncRequester;
        this.blockingRequester = blockingRequester;
        this.writability = writability;
        this.scheduler = scheduler;
        this.loop = loop;
    }

    /** For a connection, whose own calls are those of its default lane. */
    protected FarwireLane(FarwireLane lane) {
        this(
                lane.name,
                lane.paused,
                lane.sender,
                lane.files,
                lane.async,
                lane.blocking,
                lane.requester,
                lane.asyncRequester,
                lane.blockingRequester,
                lane.writability,
                lane.scheduler,
                lane.loop);
    }

    @Override
    public final String name() {
        return name;
    }

    @Override
    public final SendResult trySend(MemorySegment source, long offset, long length) {
        return sender.send(source, offset, length);
    }

    @Override
    public final SendResult trySend(MemorySegment[] parts) {
        return sender.send(parts);
    }

    @Override
    public final SendResult trySend(Message message) {
        return sender.forward(message);
    }

    @Override
    public final SendResult trySend(Buffer message) {
        return sender.send(message, null);
    }

    @Override
    public final SendResult trySend(Buffer message, SendListener listener) {
        return sender.send(message, Objects.requireNonNull(listener));
    }

    @Override
    public final SendResult tryLend(MemorySegment[] parts, Completion done) {
        return sender.lend(parts, done);
    }

    @Override
    public final MessageWriter newWriter() {
        return sender.newWriter(scheduler);
    }

    @Override
    public final CompletableFuture<Void> sendFile(FileChannel file, long position, long length) {
        return files.send(new FileRange(file, position, length));
    }

    @Override
    public final CompletableFuture<Void> sendAsync(MemorySegment message) {
        return async.send(message);
    }

    @Override
    public final CompletableFuture<Void> sendAsync(Buffer message) {
        return async.send(message);
    }

    @Override
    public final void send(MemorySegment message, Duration timeout) throws FarwireException, InterruptedException {
        try {
            if (async.hasWaiting()) {
                async.sendAndWait(message, timeout);
            } else {
                blocking.send(message, timeout);
            }
        } catch (IllegalStateException thrown) {
            throw closedUnder(thrown);
        }
    }

    @Override
    public final void send(Buffer message, Duration timeout) throws FarwireException, InterruptedException {
        if (async.hasWaiting()) {
            async.sendAndWait(message, timeout);
        } else {
            blocking.send(message, timeout);
        }
    }

    @Override
    public final void requestWritable() {
        writability.full(Writability.QUEUE);
    }

    @Override
    public final SendResult tryRequest(MemorySegment request, Duration timeout, ReplyHandler handler, long context) {
        return requester.request(request, timeout, handler, context);
    }

    @Override
    public final SendResult tryRequest(Buffer request, Duration timeout, ReplyHandler handler, long context) {
        return requester.request(request, timeout, handler, context);
    }

    @Override
    public final void cancelRequest(ReplyHandler handler, long context) {
        requester.cancel(handler, context);
    }

    @Override
    public final CompletableFuture<Message> requestAsync(MemorySegment request, Duration timeout) {
        return asyncRequester.request(request, timeout);
    }

    @Override
    public final CompletableFuture<Message> requestAsync(MemorySegment[] parts, Duration timeout) {
        return asyncRequester.request(parts, timeout);
    }

    @Override
    public final CompletableFuture<Message> requestAsync(Buffer request, Duration timeout) {
        return asyncRequester.request(request, timeout);
    }

    @Override
    public final Message request(MemorySegment request, Duration timeout)
            throws FarwireException, InterruptedException {
        try {
            return blockingRequester.request(request, timeout);
        } catch (IllegalStateException thrown) {
            throw closedUnder(thrown);
        }
    }

    @Override
    public final Message request(MemorySegment[] parts, Duration timeout)
            throws FarwireException, InterruptedException {
        try {
            return blockingRequester.request(parts, timeout);
        } catch (IllegalStateException thrown) {
            throw closedUnder(thrown);
        }
    }

    /** A node that closes during a call frees the memory that the call was copying to. */
    private FarwireException closedUnder(IllegalStateException thrown) {
        if (!loop.isClosed() || !blocking.areAllowed()) {
            throw thrown;
        }
        return scheduler.refusedAsClosed();
    }

    @Override
    public void pause() {
        paused.set(true);
    }

    @Override
    public void resume() {
        paused.set(false);
        scheduler.wake();
    }

    @Override
    public String toString() {
        return "the lane \"" + name + "\"";
    }
}
