package io.farwire;

import java.util.Optional;

/** An immutable snapshot of one of the queue pairs, sockets or shared rings that have carried a connection's data. */
public interface PathStats {
    /** What kind of path it is. */
    Transport transport();

    /** This end's RDMA device, such as {@code mlx5_0}. Empty on the other transports. */
    Optional<String> device();

    /** Roughly how many bytes it has carried, in both directions. A path that replaces a failed one goes on with its count. */
    long bytes();

    /** False once it has failed, until it has been replaced. */
    boolean isUp();
}
