package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.internal.loop.Deadlines;
import io.farwire.internal.loop.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A loop that the application drives. */
public final class DrivenLoop implements Loop {
    private final Home home;
    private final EventLoop loop;

    DrivenLoop(Home home) {
        this.home = home;
        this.loop = home.loop;
    }

    public EventLoop eventLoop() {
        return loop;
    }

    @Override
    public int poll() {
        int work = loop.poll();
        if (work > 0) {
            home.finishIfEmpty();
        }
        return work;
    }

    @Override
    public int poll(Duration timeout) {
        int work = loop.poll(Deadlines.nanos(timeout));
        home.finishIfEmpty();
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
        return BoundListener.bind(home, () -> home, Address.parse(address), acceptor);
    }

    @Override
    public CompletableFuture<Connection> connectAsync(String address, Handler handler, byte[] greeting) {
        return Dial.start(home, Address.parse(address), handler, greeting);
    }

    @Override
    public Connection connect(String address, Handler handler, byte[] greeting)
            throws FarwireException, InterruptedException {
        home.node.checkMayBlock();
        CompletableFuture<Connection> connected = connectAsync(address, handler, greeting);
        while (loop.adopt() && !connected.isDone() && !Thread.currentThread().isInterrupted()) {
            poll(Deadlines.FOREVER);
        }
        return Dial.await(connected);
    }

    @Override
    public void close() {
        home.close(Resident::close, Deadlines.FOREVER);
        FarwireNode.throwIfAny(home.node.awaitClosed(List.of(home)));
    }
}
