package io.farwire.internal.connection;

import io.farwire.internal.connection.rma.Regions;
import io.farwire.internal.connection.rma.RmaOperation;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.runtime.concurrent.ObjectPool;
import io.farwire.internal.transport.NodeContext;
import java.util.function.BooleanSupplier;

/**
 * What the connections on one loop share.
 *
 * @param mayBlock whether the calling thread can wait without stopping some loop
 */
public record ConnectionFactory(
        NodeContext node,
        Regions regions,
        BooleanSupplier mayBlock,
        ObjectPool<SendOperation> outgoings,
        ObjectPool<RmaOperation> operations) {
    public ConnectionFactory(NodeContext node, Regions regions, BooleanSupplier mayBlock) {
        this(node, regions, mayBlock, new ObjectPool<>(SendOperation::new), new ObjectPool<>(RmaOperation::new));
    }
}
