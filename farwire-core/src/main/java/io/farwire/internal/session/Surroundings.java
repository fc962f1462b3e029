package io.farwire.internal.session;

import io.farwire.internal.lane.Outgoing;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.loop.Spares;
import io.farwire.internal.region.Operation;
import io.farwire.internal.region.Regions;
import java.util.function.BooleanSupplier;

/**
 * What the connections on one loop share.
 *
 * @param mayBlock whether the calling thread can wait without stopping some loop
 */
public record Surroundings(
        NodeContext node,
        Regions regions,
        BooleanSupplier mayBlock,
        Spares<Outgoing> outgoings,
        Spares<Operation> operations) {
    public Surroundings(NodeContext node, Regions regions, BooleanSupplier mayBlock) {
        this(node, regions, mayBlock, new Spares<>(Outgoing::new), new Spares<>(Operation::new));
    }
}
