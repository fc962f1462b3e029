package io.farwire.internal.connection;

import io.farwire.Connection;
import io.farwire.internal.lane.WriteThrough;

/** What every connection of a node offers to the NIO provider, beyond the public interface. */
public interface WriteThroughConnection extends Connection {
    WriteThrough writeThrough();
}
