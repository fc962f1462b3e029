import org.jspecify.annotations.NullMarked;

/** A Netty transport over RDMA, shared memory and TCP. */
@NullMarked
module io.farwire.netty {
    requires static org.jspecify;
    requires transitive io.farwire;
    requires transitive io.netty.buffer;
    requires transitive io.netty.common;
    requires transitive io.netty.transport;

    exports io.farwire.netty;
}
