import org.jspecify.annotations.NullMarked;

/** Messages, requests and remote memory over RDMA, shared memory and TCP. */
@NullMarked
@SuppressWarnings("module") // Its friends are built later.
module io.farwire {
    requires static org.jspecify;
    requires static jdk.jfr;
    requires jdk.management;
    requires io.farwire.verbs;

    exports io.farwire;
    exports io.farwire.internal.card to
            io.farwire.cli;
    exports io.farwire.internal.card.verbs to
            io.farwire.cli;
    exports io.farwire.internal.os to
            io.farwire.cli,
            io.farwire.nio;
    exports io.farwire.internal.route to
            io.farwire.cli;
    exports io.farwire.internal.config to
            io.farwire.cli,
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.handshake to
            io.farwire.nio;
    exports io.farwire.internal.lane to
            io.farwire.nio;
    exports io.farwire.internal.link to
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.log to
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.loop to
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.memory to
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.node to
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.session to
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.tcp to
            io.farwire.nio;
    exports io.farwire.internal.stream to
            io.farwire.netty,
            io.farwire.nio;
}
