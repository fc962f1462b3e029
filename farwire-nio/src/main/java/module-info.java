import org.jspecify.annotations.NullMarked;

/** A {@code SelectorProvider} that moves an unmodified program's sockets to RDMA or shared memory. */
@NullMarked
module io.farwire.nio {
    requires static org.jspecify;
    requires static java.instrument;
    requires transitive io.farwire;

    exports io.farwire.nio;
}
