package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Address;
import io.farwire.Client;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.internal.client.ReconnectingClient;
import io.farwire.internal.runtime.blocking.LoopFuture;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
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
    public CompletableFuture<Void> schedule(Runnable task, Duration delay) {
        Objects.requireNonNull(task);
        long deadline = Deadlines.after(loop.nanoTime(), Deadlines.nanos(delay));
        CompletableFuture<Void> done = new LoopFuture<>(loop);
        Timer timer = new Timer(loop, () -> {
            try {
                if (!done.isDone()) {
                    task.run();
                }
                done.complete(null);
            } catch (Throwable thrown) {
                done.completeExceptionally(thrown);
            }
        });
        LoopResource scheduled = () -> done.completeExceptionally(FarwireNode.closedFailure());
        loop.execute(() -> {
            if (nodeLoop.add(scheduled)) {
                timer.start(deadline - loop.nanoTime());
            } else {
                scheduled.abort();
            }
        });
        var _ = done.whenComplete((_, _) -> loop.submit(() -> {
            timer.cancel();
            nodeLoop.remove(scheduled);
        }));
        return done;
    }

    @Override
    public Client client(List<Address> addresses, Handler handler, byte[] greeting) {
        ClientResource resource = new ClientResource(addresses, handler, greeting);
        if (!loop.submit(resource::join)) {
            throw new IllegalStateException("The loop is closed.");
        }
        // It may have no connection yet, and the next client should not take this loop for idle.
        nodeLoop.addLoad(1);
        return resource.client.view();
    }

    /** A client stops with its loop, which closes the client's connections as it does any others. */
    private final class ClientResource implements LoopResource {
        final ReconnectingClient client;

        ClientResource(List<Address> addresses, Handler handler, byte[] greeting) {
            client = new ReconnectingClient(
                    DrivenLoop.this, loop, node.context(), node::mayBlock, addresses, handler, greeting, this::leave);
        }

        private void leave() {
            if (nodeLoop.remove(this)) {
                nodeLoop.addLoad(-1);
            }
        }

        void join() {
            if (!nodeLoop.add(this)) {
                abort();
            }
        }

        @Override
        public void abort() {
            client.stop();
        }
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
