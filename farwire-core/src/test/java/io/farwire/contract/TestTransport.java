package io.farwire.contract;

import static io.farwire.testkit.Await.DEADLINE;

import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.verbs.VerbsFabric;
import io.farwire.internal.transport.rdma.probe.CapabilityProbe;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.Set;

/** A way to get a transport: a form of address, and the settings that go with it. */
public enum TestTransport {
    SHM("shm", Transport.SHM),
    TCP("tcp", Transport.TCP),
    TCP_WITHOUT_NATIVE_CALLS("tcp", Transport.TCP),
    RDMA("rdma", Transport.RDMA),
    RDMACM("rdmacm", Transport.RDMA);

    public final Transport transport;
    private final String scheme;

    TestTransport(String scheme, Transport transport) {
        this.scheme = scheme;
        this.transport = transport;
    }

    /** Whether it runs on a card whose memory windows work. */
    public boolean hasWindows() {
        return isRdma() && Machine.hasWindows();
    }

    /** Asking the machine starts a process, which is slow in a guest. */
    private static final class Machine {
        static final boolean GUEST = Lab.inGuest();
        static final Lab.Device DEVICE = Lab.device();
        static final String HOST = DEVICE.ipv4().getHostAddress();

        static boolean hasWindows() {
            try (Arena arena = Arena.ofShared();
                    Fabric fabric = new VerbsFabric()) {
                Port port = fabric.ports().stream()
                        .filter(each -> each.device().equals(DEVICE.name()))
                        .findFirst()
                        .orElseThrow();
                return CapabilityProbe.run(fabric.open(DEVICE.name()), port, arena.allocate(CapabilityProbe.BYTES))
                        .windows();
            }
        }
    }

    public boolean isRdma() {
        return transport == Transport.RDMA;
    }

    public boolean isEmulated() {
        return isRdma() && Machine.GUEST;
    }

    public boolean isOn(Driver driver) {
        return isRdma() && Machine.DEVICE.driver() == driver;
    }

    /** Only a transport with a second link has a way round a full one, whose closing may overtake the reason. */
    public Set<Code> causesOfAnAbortUnderLoad() {
        return this == SHM || this == RDMA ? Set.of(Code.PEER_ABORTED) : Set.of(Code.PEER_ABORTED, Code.PEER_LOST);
    }

    /** A card may report a dead peer before the socket or the connection manager does. */
    public static Set<Code> causesOfALostPeer(Connection connection, Code usual) {
        return connection.transport() == Transport.RDMA ? Set.of(usual, Code.LINK_FAILED) : Set.of(usual);
    }

    public String host() {
        return isRdma() ? Machine.HOST : "127.0.0.1";
    }

    public String address(String host, int port) {
        return scheme + "://" + host + ":" + port;
    }

    public String anyPort() {
        return address(host(), 0);
    }

    /** Opens a node whose deadlines a busy machine cannot miss, but for the {@code name=value} settings given. */
    public Node open(String... settings) {
        return Node.open(settings(settings).build());
    }

    /** What {@link #open} builds on. */
    public Settings.Builder settings(String... settings) {
        // One loop on any machine, since tests freeze a loop, or run on it, to reach all of a node's connections.
        Settings.Builder builder = Settings.builder()
                .loops(1)
                .set("native", String.valueOf(this != TCP_WITHOUT_NATIVE_CALLS))
                .waitPolicy(isEmulated() ? WaitPolicy.SLEEP : WaitPolicy.ADAPTIVE);
        for (String timeout : List.of("connect", "upgrade", "idle", "close", "revoke")) {
            builder.set(timeout + "-timeout", DEADLINE.toSeconds() + " s");
        }
        for (String setting : settings) {
            int equals = setting.indexOf('=');
            builder.set(setting.substring(0, equals), setting.substring(equals + 1));
        }
        return builder;
    }
}
