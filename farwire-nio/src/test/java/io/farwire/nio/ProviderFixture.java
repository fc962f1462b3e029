package io.farwire.nio;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.nio.internal.runtime.JdkProvider;
import io.farwire.nio.internal.runtime.Options;
import io.farwire.nio.internal.runtime.ProviderLog;
import io.farwire.testkit.Lab;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** A provider, the address that its servers use, and the transport that its connections must take. It closes what it opens. */
final class ProviderFixture implements AutoCloseable {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    static final String LOOPBACK_PEERS = "127.0.0.0/8,::1";

    /** What a socket takes in one write would otherwise depend on how long a slow machine has left it quiet. */
    static final String KEEPS_BUFFERS = "-Dfarwire.rdma.idle-release=0";

    private static final Map<List<String>, FarwireSelectorProvider> PROVIDERS = new ConcurrentHashMap<>();

    final SelectorProvider provider;
    final InetAddress host;
    final Transport transport;
    private final List<AutoCloseable> opened = new CopyOnWriteArrayList<>();

    record Pair(SocketChannel client, SocketChannel server) {
        @SuppressWarnings("ArgumentSelectionDefectChecker")
        Pair reversed() {
            return new Pair(server, client);
        }
    }

    ProviderFixture(SelectorProvider provider, InetAddress host, Transport transport) {
        this.provider = provider;
        this.host = host;
        this.transport = transport;
    }

    static ProviderFixture jdk() {
        return new ProviderFixture(JdkProvider.get(), LOOPBACK, Transport.TCP);
    }

    static ProviderFixture shm() {
        return new ProviderFixture(provider(LOOPBACK_PEERS), LOOPBACK, Transport.SHM);
    }

    /** All of its sockets share a loop, even the two ends of one connection. */
    static ProviderFixture shmOnOneLoop() {
        return new ProviderFixture(provider(LOOPBACK_PEERS, "loops", "1"), LOOPBACK, Transport.SHM);
    }

    /** Our channels, with no peer to upgrade. */
    static ProviderFixture tcp() {
        return new ProviderFixture(provider("198.51.100.0/24"), LOOPBACK, Transport.TCP);
    }

    /** It {@linkplain #KEEPS_BUFFERS keeps its buffers}. */
    static ProviderFixture rdma() {
        return rdmaWith("rdma.idle-release", "0");
    }

    static ProviderFixture rdmaOnOneLoop() {
        return rdmaWith("rdma.idle-release", "0", "loops", "1");
    }

    static ProviderFixture rdmaWith(String... settings) {
        InetAddress host = Lab.ipv4();
        String[] all = Stream.concat(Stream.of("transports", "rdma, tcp"), Stream.of(settings))
                .toArray(String[]::new);
        return new ProviderFixture(provider(host.getHostAddress(), all), host, Transport.RDMA);
    }

    /** One for each set of settings, since a provider lives as long as its JVM. */
    static FarwireSelectorProvider provider(String peers, String... settings) {
        List<String> key = Stream.concat(Stream.of(peers), Stream.of(settings)).toList();
        return PROVIDERS.computeIfAbsent(key, _ -> {
            // So long that only a test that means to can make an upgrade give up.
            Settings.Builder builder =
                    Settings.builder().set("upgrade-timeout", "2 min").set("connect-timeout", "2 min");
            for (int i = 0; i < settings.length; i += 2) {
                builder.set(settings[i], settings[i + 1]);
            }
            try {
                return new FarwireSelectorProvider(Options.of(builder.build(), peers, ProviderLog.WARN));
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        });
    }

    String hostText() {
        return host.getHostAddress();
    }

    /** The flags that give another JVM a provider like this one, and then these. */
    List<String> flags(String... more) {
        List<String> flags = new ArrayList<>();
        if (provider instanceof FarwireSelectorProvider) {
            flags.add("-Djava.nio.channels.spi.SelectorProvider=" + FarwireSelectorProvider.class.getName());
            flags.add("--add-exports=java.base/sun.nio.ch=ALL-UNNAMED");
            flags.add("--add-exports=java.base/jdk.internal.access=ALL-UNNAMED");
            flags.add("-Dfarwire.peers=" + hostText());
            flags.add("-Dfarwire.transports=" + transport.name().toLowerCase(Locale.ROOT));
            flags.add("-Dfarwire.upgrade-timeout=2min");
            flags.add("-Dfarwire.connect-timeout=2min");
            flags.add(KEEPS_BUFFERS);
        }
        flags.addAll(List.of(more));
        return flags;
    }

    /** Makes the next connect try the server's upgrade listener, though it lately had none. */
    void forgetNegativeEntry(InetSocketAddress server) {
        if (provider instanceof FarwireSelectorProvider ours) {
            ours.context().negativeCache.forget(server);
        }
    }

    <T extends AutoCloseable> T own(T resource) {
        opened.add(resource);
        return resource;
    }

    ServerSocketChannel listen() throws IOException {
        return own(provider.openServerSocketChannel()).bind(new InetSocketAddress(host, 0), 1024);
    }

    SocketChannel open() throws IOException {
        return own(provider.openSocketChannel());
    }

    Selector selector() throws IOException {
        return own(provider.openSelector());
    }

    SocketChannel connect(SocketAddress address) throws IOException {
        SocketChannel client = open();
        client.connect(address);
        return checked(client);
    }

    SocketChannel accept(ServerSocketChannel server) throws IOException {
        return checked(own(server.accept()));
    }

    SocketChannel checked(SocketChannel connected) {
        assertThat(FarwireSelectorProvider.transportOf(connected)).isEqualTo(transport);
        return connected;
    }

    /** Both blocking. */
    Pair pair() throws IOException {
        try (ServerSocketChannel server = listen()) {
            return new Pair(connect(server.getLocalAddress()), accept(server));
        }
    }

    @Override
    public void close() throws IOException {
        for (AutoCloseable resource : opened) {
            try {
                resource.close();
            } catch (Exception failure) {
                throw new IOException(failure);
            }
        }
        opened.clear();
    }
}
