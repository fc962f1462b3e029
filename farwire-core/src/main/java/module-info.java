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
    exports io.farwire.internal.connection to
            io.farwire.nio;
    exports io.farwire.internal.connection.receive to
            io.farwire.nio;
    exports io.farwire.internal.connection.stream to
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.handshake to
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.lane to
            io.farwire.nio;
    exports io.farwire.internal.node to
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.runtime.blocking to
            io.farwire.netty;
    exports io.farwire.internal.runtime.concurrent to
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.runtime.config to
            io.farwire.cli,
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.runtime.config.parse to
            io.farwire.cli,
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.runtime.log to
            io.farwire.netty;
    exports io.farwire.internal.runtime.loop to
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.runtime.memory to
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.runtime.os to
            io.farwire.cli,
            io.farwire.nio;
    exports io.farwire.internal.transport to
            io.farwire.netty,
            io.farwire.nio;
    exports io.farwire.internal.transport.rdma.device to
            io.farwire.cli;
    exports io.farwire.internal.transport.rdma.device.verbs to
            io.farwire.cli;
    exports io.farwire.internal.transport.rdma.route to
            io.farwire.cli;
    exports io.farwire.internal.transport.tcp to
            io.farwire.nio;
}
