package io.farwire.internal.connection;

import io.farwire.Handler;
import io.farwire.internal.connection.rma.Regions;
import io.farwire.internal.connection.rma.RmaOperation;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.runtime.concurrent.ObjectPool;
import io.farwire.internal.runtime.stats.History;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Makes the connections of one loop, which share its pools of operations. */
public final class ConnectionFactory {

    private final NodeContext node;
    private final Regions regions;
    private final History history;
    private final BooleanSupplier mayBlock;
    private final ObjectPool<SendOperation> sends = new ObjectPool<>(SendOperation::new);
    private final ObjectPool<RmaOperation> operations = new ObjectPool<>(RmaOperation::new);

    /** @param mayBlock whether the calling thread can wait without stopping some loop */
    public ConnectionFactory(NodeContext node, Regions regions, History history, BooleanSupplier mayBlock) {
        this.node = node;
        this.regions = regions;
        this.history = history;
        this.mayBlock = mayBlock;
    }

    /**
     * Makes a connection of a finished handshake.
     *
     * @param onEnd called once everything is freed, before the application hears of it
     */
    public ManagedConnection create(
            LinkContext context, HandshakeResult handshake, Handler handler, Consumer<ManagedConnection> onEnd) {
        return new ConnectionAssembly(node, regions, mayBlock, sends, operations, context, handshake)
                .assemble(handler, history, onEnd);
    }
}
