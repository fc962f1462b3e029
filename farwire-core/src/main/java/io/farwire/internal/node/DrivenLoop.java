package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.loop.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A loop that the application drives. */
public final class DrivenLoop implements Loop {
    private final FarwireNode node;
    private final NodeLoop nodeLoop;
    private final EventLoop loop;

    DrivenLoop(FarwireNode node, NodeLoop nodeLoop) {
        this.node = node;
        this.nodeLoop = nodeLoop;
        this.loop = nodeLoop.eventLoop();
    }

    public EventLoop eventLoop() {
        return loop;
    }

    @Override
    public int poll() {
        int work = loop.poll();
        if (work > 0) {
            nodeLoop.finishIfEmpty();
        }
        return work;
    }

    @Override
    public int poll(Duration timeout) {
        int work = loop.poll(Deadlines.nanos(timeout));
        nodeLoop.finishIfEmpty();
        return work;
    }

    @Override
    public void flush() {
        loop.flush();
    }

    @Override
    public void wakeup() {
        loop.wakeup();
    }

    @Override
    public void execute(Runnable task) {
        loop.execute(task);
    }

    @Override
    public Listener listen(String address, Acceptor acceptor) throws FarwireException {
        return node.listen(nodeLoop, () -> nodeLoop, address, acceptor);
    }

    @Override
    public CompletableFuture<Connection> connectAsync(String address, Handler handler, byte[] greeting) {
        return node.connectAsync(nodeLoop, address, handler, greeting);
    }

    @Override
    public Connection connect(String address, Handler handler, byte[] greeting)
            throws FarwireException, InterruptedException {
        node.checkMayBlock();
        CompletableFuture<Connection> connected = connectAsync(address, handler, greeting);
        while (loop.adopt() && !connected.isDone() && !Thread.currentThread().isInterrupted()) {
            poll(Deadlines.FOREVER);
        }
        return FarwireNode.await(connected);
    }

    @Override
    public void close() {
        nodeLoop.close(LoopResource::close, Deadlines.FOREVER);
        FarwireNode.throwIfAny(node.awaitClosed(List.of(nodeLoop)));
    }
}
