package io.farwire.spi;

import io.farwire.Settings;
import io.farwire.WaitPolicy;
import io.farwire.internal.connection.stream.AdapterPool;
import io.farwire.internal.node.AdapterNode;
import io.farwire.internal.node.FarwireNode;
import io.farwire.internal.node.RealPlatform;
import io.farwire.internal.runtime.concurrent.Threads;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.SocketConfig;
import io.farwire.internal.runtime.config.parse.IpNetwork;
import io.farwire.internal.runtime.config.parse.UserText;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Poller;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.os.AdapterCalls;
import io.farwire.internal.runtime.os.EpollPoller;
import io.farwire.internal.runtime.os.Pollers;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.internal.transport.tcp.TcpBootstrap;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ForkJoinPool;
import org.jspecify.annotations.Nullable;

/** The one way from the SPI into the implementation. Any thread may call it. */
public final class Adapters {

    private Adapters() {}

    /** The settings with a socket's defaults: neither a long pause nor a reader that keeps buffers ends a connection. */
    public static SocketSettings socketSettings(Settings settings) {
        return SocketConfig.of(Config.of(settings));
    }

    /** A pool that lasts as long as the process, for buffers that may outlive their node. */
    public static BufferPool newPool() {
        return new AdapterPool(new MemoryPool(Config.defaults().node().poolIdle(), ForkJoinPool.commonPool()));
    }

    /** Opens a node that takes its memory from the pool, or with null from one of its own. */
    public static HostedNode openNode(SocketSettings settings, @Nullable BufferPool pool) {
        Config config = Config.of(settings.settings());
        RealPlatform platform = new RealPlatform(config);
        return new AdapterNode(
                pool == null
                        ? new FarwireNode(config, platform)
                        : new FarwireNode(config, platform, AdapterPool.of(pool)));
    }

    /** Whether this is 64-bit Linux with native access, which {@link #openLoop} and {@link #systemCalls} need. */
    public static boolean isNativeAvailable() {
        return Pollers.isNativeAvailable();
    }

    /** A loop with no connections, which never spins. An interrupt does not end its wait. */
    public static IoLoop openLoop() throws IOException {
        Poller poller = EpollPoller.open(IoLoop.FOREVER_NANOS);
        try {
            return new EventLoop(poller, System::nanoTime, WaitPolicy.SLEEP, Duration.ZERO);
        } catch (OutOfMemoryError thrown) {
            poller.close();
            throw thrown;
        }
    }

    /** A new instance, which one thread at a time may use. */
    public static SystemCalls systemCalls() {
        return new AdapterCalls(new Sockets());
    }

    /** The value of an option on a new TCP socket. */
    public static int systemDefault(TcpOption option) throws IOException {
        return TcpBootstrap.systemDefault(option);
    }

    /**
     * Reads a network as the settings do.
     *
     * @throws IllegalArgumentException with what to change
     */
    public static AddressRange parseNetwork(String text) {
        return IpNetwork.parse(text);
    }

    /**
     * A copy of a shared key, for {@link HostedLoop.Options}.
     *
     * @throws IllegalArgumentException if it is too short
     */
    public static byte[] checkedKey(byte[] secret) {
        return Config.checkedKey(secret);
    }

    /** An unstarted daemon thread that inherits nothing from the caller. */
    public static Thread daemon(String name, Runnable work) {
        return Threads.daemon(name, work);
    }

    /** Writes to Farwire's log. It never throws. */
    public static void warn(String message) {
        Log.warn(message);
    }

    /** Replaces whatever could steer a terminal or forge a line in a log. */
    public static String printable(String text) {
        return UserText.printable(text);
    }
}
