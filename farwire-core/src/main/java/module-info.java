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
    exports io.farwire.spi;
    exports io.farwire.internal.runtime.config to
            io.farwire.cli;
    exports io.farwire.internal.runtime.config.parse to
            io.farwire.cli;
    exports io.farwire.internal.runtime.os to
            io.farwire.cli;
    exports io.farwire.internal.transport.rdma.device to
            io.farwire.cli;
    exports io.farwire.internal.transport.rdma.device.verbs to
            io.farwire.cli;
    exports io.farwire.internal.transport.rdma.probe to
            io.farwire.cli;
    exports io.farwire.internal.status to
            io.farwire.cli;
    exports io.farwire.internal.selftest to
            io.farwire.cli;
    exports io.farwire.internal.transport.rdma.route to
            io.farwire.cli;
}
