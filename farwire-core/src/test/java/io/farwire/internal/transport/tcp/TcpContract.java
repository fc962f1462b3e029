package io.farwire.internal.transport.tcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.LinkContract;
import io.farwire.internal.transport.LinkFixture;
import io.farwire.internal.transport.RecordingEnd;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Wire;
import io.farwire.testkit.Child;
import java.io.FileInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What TCP promises, with either kind of socket. */
abstract class TcpContract {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private final boolean useNative;

    @AutoClose
    private final LinkFixture rig;

    private final RecordingEnd server = new RecordingEnd();

    TcpContract(boolean useNative) {
        this.useNative = useNative;
        rig = new LinkFixture(useNative, WaitPolicy.ADAPTIVE);
    }

    static Bootstrap.ServerEndpoint listen(LinkFixture rig, InetSocketAddress address, RecordingEnd server)
            throws FarwireException {
        Bootstrap.ServerEndpoint endpoint = new TcpBootstrap(rig.node).bind(address);
        rig.closeLater(endpoint::close);
        endpoint.open(
                rig.server.loop(),
                arrival -> {
                    try {
                        server.link = arrival.admit(rig.server, server);
                        rig.closeLater(server.link::close);
                    } catch (FarwireException failure) {
                        server.onBroken(failure);
                    }
                },
                server::onBroken);
        return endpoint;
    }

    static RecordingEnd dial(LinkFixture rig, InetSocketAddress address) {
        RecordingEnd client = new RecordingEnd();
        try {
            client.link = new TcpBootstrap(rig.node).dial(rig.client, address, client);
            rig.closeLater(client.link::close);
        } catch (FarwireException failure) {
            client.onBroken(failure);
        }
        return client;
    }

    static RecordingEnd.Pair meet(LinkFixture rig) throws FarwireException {
        RecordingEnd server = new RecordingEnd();
        Bootstrap.ServerEndpoint endpoint = listen(rig, ANY_PORT, server);
        RecordingEnd client = dial(rig, endpoint.address());
        rig.runUntil(() -> !client.frames.isEmpty() && !server.frames.isEmpty());
        endpoint.close();
        assertThat(client.frames.removeFirst().tag()).isEqualTo(Hello.TAG);
        assertThat(server.frames.removeFirst().tag()).isEqualTo(Hello.TAG);
        return new RecordingEnd.Pair(client, server);
    }

    @Nested
    class AsALink extends LinkContract {
        @Override
        protected Transport transport() {
            return Transport.TCP;
        }

        @Override
        protected LinkFixture rig(WaitPolicy policy) {
            return new LinkFixture(useNative, policy);
        }

        @Override
        protected RecordingEnd.Pair connect(LinkFixture on) throws FarwireException {
            return meet(on);
        }
    }

    @ParameterizedTest
    @CsvSource({"127.0.0.1, 127.0.0.1", "::1, ::1", "::, 127.0.0.1", "::, ::1", "0.0.0.0, 127.0.0.1"})
    void bothEndsKnowBothAddresses(String bound, String dialled) throws Exception {
        int port =
                listen(rig, new InetSocketAddress(bound, 0), server).address().getPort();
        InetSocketAddress target = new InetSocketAddress(dialled, port);
        RecordingEnd client = dial(rig, target);
        rig.runUntil(() -> !client.frames.isEmpty() || client.isBroken());

        BootstrapLink near = (BootstrapLink) client.link;
        BootstrapLink far = (BootstrapLink) server.link;
        assertThat(near.remoteAddress()).isEqualTo(far.localAddress()).isEqualTo(target);
        assertThat(near.localAddress()).isEqualTo(far.remoteAddress());
    }

    @Test
    void aClosedEndpointRefusesAndItsPortIsFreeAtOnce() throws Exception {
        Bootstrap.ServerEndpoint endpoint = listen(rig, ANY_PORT, server);
        dial(rig, endpoint.address());
        rig.runUntil(() -> !server.frames.isEmpty());
        server.link.close();
        endpoint.close();
        new TcpBootstrap(rig.node).bind(endpoint.address()).close();

        RecordingEnd late = dial(rig, endpoint.address());
        rig.runUntil(late::isBroken);
        assertThat(late.failures).extracting(FarwireException::code).containsExactly(Code.REFUSED);
        assertThat(late.failures.getFirst()).hasMessageContainingAll("127.0.0.1:", "Nothing listens there");
    }

    @Test
    void anAddressThatCannotBeBoundSaysWhy() throws Exception {
        assertBindFails(listen(rig, ANY_PORT, server).address(), Code.ADDRESS_IN_USE);
        assertBindFails(new InetSocketAddress("2001:db8::1", 0), Code.BAD_ADDRESS);
        assertBindFails(InetSocketAddress.createUnresolved("unknown.invalid", 1), Code.BAD_ADDRESS);
    }

    private void assertBindFails(InetSocketAddress address, Code code) {
        assertThatExceptionOfType(FarwireException.class)
                .isThrownBy(() -> new TcpBootstrap(rig.node).bind(address))
                .extracting(FarwireException::code)
                .isEqualTo(code);
    }

    @Test
    void aUnauthenticatedIsRefusedAtItsFirstByte() throws Exception {
        try (java.net.Socket unauthenticated = plainClient()) {
            unauthenticated.getOutputStream().write('G');
            rig.runUntil(server::isBroken);
        }
        assertThat(server.failures).extracting(FarwireException::code).containsExactly(Code.INCOMPATIBLE);
        assertThat(server.frames).isEmpty();
    }

    @Test
    void aHugeLengthEndsTheLinkAndAllocatesNothing() throws Exception {
        try (java.net.Socket peer = plainClient()) {
            peer.getOutputStream().write(rig.client.hello().encodeFrame());
            peer.getOutputStream().write(header(1, Integer.MAX_VALUE));
            rig.runUntil(server::isBroken);
        }
        assertThat(server.failures).extracting(FarwireException::code).containsExactly(Code.PROTOCOL);
        assertThat(server.frames).hasSize(1);
        assertThat(rig.node.pool().allocatedBytes()).isLessThanOrEqualTo(64 * 1024);
    }

    @Test
    void framesBeforeAResetAreDelivered() throws Exception {
        try (java.net.Socket peer = plainClient()) {
            rig.runUntil(() -> server.link != null);
            peer.setTcpNoDelay(true);
            peer.getOutputStream().write(rig.client.hello().encodeFrame());
            peer.getOutputStream().write(header(9, 0));
            peer.setSoLinger(true, 0);
        }
        server.offer(1, new byte[8]);
        server.link.flush();

        rig.runUntil(server::isBroken);
        assertThat(server.frames).extracting(RecordingEnd.Frame::tag).containsExactly(Hello.TAG, 9);
        assertThat(server.failures).extracting(FarwireException::code).containsExactly(Code.PEER_LOST);
    }

    @Test
    void paddingCarriesNothingOfWhatTheBufferHeld() throws Exception {
        try (java.net.Socket peer = plainClient()) {
            rig.runUntil(() -> server.link != null);
            long offset = server.link.claim(8);
            server.link.claimed().set(Wire.LONG, offset, -1);
            server.send(1, new byte[] {5});

            peer.getInputStream().skipNBytes(Hello.FRAME_BYTES + Wire.HEADER_BYTES);
            assertThat(peer.getInputStream().readNBytes(8)).containsExactly(5, 0, 0, 0, 0, 0, 0, 0);
        }
    }

    private java.net.Socket plainClient() throws IOException {
        return new java.net.Socket(
                ANY_PORT.getAddress(), listen(rig, ANY_PORT, server).address().getPort());
    }

    static byte[] header(int tag, int length) {
        return ByteBuffer.allocate(8)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(Wire.header(tag, length))
                .array();
    }

    @Test
    void idleLinksHoldNoBuffers() throws Exception {
        for (int i = 0; i < 100; i++) {
            RecordingEnd.Pair pair = meet(rig);
            pair.client().send(1, new byte[60_000]);
            rig.runUntil(() -> !pair.server().frames.isEmpty());
        }
        assertThat(rig.node.pool().allocatedBytes()).isLessThan(1 << 20);
    }

    @Test
    void aListenerRestsWhileDescriptorsAreShortAndThenGoesOn() {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -n 256 && exec \"$@\"", "sh"));
        command.addAll(Child.javaCommand(List.of(), Starved.class, String.valueOf(useNative)));
        try (Child child = Child.start(command)) {
            assertThat(child.awaitSuccess().stderr()).containsOnlyOnce("ulimit -n");
        }
    }

    /** Uses up every descriptor while a caller waits in the backlog. */
    static final class Starved {
        private Starved() {}

        public static void main(String[] arguments) throws Exception {
            try (LinkFixture rig = new LinkFixture(Boolean.parseBoolean(arguments[0]), WaitPolicy.SLEEP)) {
                loadClasses(rig);
                RecordingEnd server = new RecordingEnd();
                dial(rig, listen(rig, ANY_PORT, server).address());
                List<FileInputStream> hoard = hoardDescriptors();
                int turns = 0;
                for (long start = System.nanoTime(); System.nanoTime() - start < 300_000_000; turns++) {
                    rig.server.loop().poll(Duration.ofMillis(300).toNanos());
                }
                boolean admittedEarly = server.link != null;
                for (FileInputStream file : hoard) {
                    file.close();
                }
                rig.runUntil(() -> !server.frames.isEmpty() || server.isBroken());
                assertThat(admittedEarly).isFalse();
                assertThat(turns).isLessThan(20);
                assertThat(server.failures).isEmpty();
            }
        }

        /** A class in a folder, unlike one in a jar, takes a descriptor to load. So does the first line of a log. */
        private static void loadClasses(LinkFixture rig) throws Exception {
            Bootstrap.ServerEndpoint endpoint = listen(rig, ANY_PORT, new RecordingEnd());
            assertThatExceptionOfType(FarwireException.class)
                    .isThrownBy(() -> new TcpBootstrap(rig.node).bind(endpoint.address()));
            meet(rig);
            Log.warn("Starting.");
        }

        private static List<FileInputStream> hoardDescriptors() {
            List<FileInputStream> hoard = new ArrayList<>();
            try {
                while (hoard.size() < 256) {
                    hoard.add(new FileInputStream("/dev/null"));
                }
                throw new AssertionError("The limit is not in force.");
            } catch (IOException exhausted) {
                return hoard;
            }
        }
    }
}
