package io.farwire;

import io.farwire.internal.node.NodeFactory;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;

/**
 * The entry point. A node owns devices, event loops and memory; one is enough for a process. Any thread may use it.
 * Its loops start with its first listener or connection, and keep the JVM alive until it is closed.
 */
public interface Node extends Endpoint, AutoCloseable {
    /** Opens a node with the settings found in system properties, the environment and the settings file. */
    static Node open() {
        return open(Settings.builder().build());
    }

    /**
     * Opens a node with the given settings.
     *
     * @throws java.io.UncheckedIOException around a {@code LOCAL_ERROR}, if the process has run out of descriptors
     */
    static Node open(Settings settings) {
        return NodeFactory.open(settings);
    }

    /**
     * Makes a loop with no thread of its own, for the caller to drive. Close it before the node.
     *
     * @throws java.io.UncheckedIOException around a {@code LOCAL_ERROR}, if the host has no descriptor or thread for it
     */
    Loop newLoop();

    /** Connects a byte stream and waits. The caller owns the stream. */
    ByteStream connectStream(String address) throws FarwireException, InterruptedException;

    /** Listens for byte streams, and runs {@code server} for each peer. The caller owns the listener. */
    Listener listenForStreams(String address, ByteStream.Server server) throws FarwireException;

    /**
     * Takes {@code size} zeroed bytes from the pool. The caller owns the buffer until it sends or closes it.
     *
     * @throws OutOfMemoryError if there is no native memory for it
     */
    Buffer buffer(long size);

    /** Allocates {@code size} zeroed, page-aligned bytes that can be granted to peers. Throws as {@link #buffer} does. */
    Region allocateRegion(long size);

    /**
     * Makes a region of the caller's own native memory or mapped file, which must stay valid until
     * {@link Region#release()} completes. Linux refuses to pin a disk-backed mapping for writing, so over RDMA such a
     * region can be granted for reading only.
     */
    Region borrowRegion(MemorySegment memory);

    /** The connections that are open now, on all of this node's loops. */
    List<Connection> connections();

    /** The settings that it was opened with. */
    Settings settings();

    /** The totals of every connection that this node has had, and the state of its loops, memory and ports. */
    Stats stats();

    /**
     * Closes for a rolling restart: stops accepting, tells peers that it is going away, and closes each connection
     * once the replies owed on it have been sent. Whatever is still open after {@code deadline} is aborted.
     *
     * @return whether everything closed in time, with nothing left unconfirmed
     * @throws IllegalStateException on a loop's thread, which may not wait
     */
    boolean shutdown(Duration deadline);

    /**
     * Closes every listener and connection as {@link Connection#close()} does, then frees all memory: buffers,
     * retained messages and regions become invalid. Called from a callback, it finishes in the background.
     *
     * @throws java.io.UncheckedIOException if a peer did not confirm what was sent. The node is closed all the same
     */
    @Override
    void close();
}
