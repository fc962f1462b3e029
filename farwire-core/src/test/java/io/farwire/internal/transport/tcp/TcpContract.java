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
import java.util.Optional;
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
    private final LinkFixture fixture;

    private final RecordingEnd server = new RecordingEnd();

    TcpContract(boolean useNative) {
        this.useNative = useNative;
        fixture = new LinkFixture(useNative, WaitPolicy.ADAPTIVE);
    }

    static Bootstrap.ServerEndpoint listen(LinkFixture fixture, InetSocketAddress address, RecordingEnd server)
            throws FarwireException {
        Bootstrap.ServerEndpoint endpoint = new TcpBootstrap(fixture.node).bind(address);
        fixture.closeLater(endpoint::close);
        endpoint.open(
                fixture.server.loop(),
                arrival -> {
                    try {
                        server.link = arrival.admit(fixture.server, server);
                        fixture.closeLater(server.link::close);
                    } catch (FarwireException failure) {
                        server.onBroken(failure);
                    }
                },
                server::onBroken);
        return endpoint;
    }

    static RecordingEnd dial(LinkFixture fixture, InetSocketAddress address) {
        RecordingEnd client = new RecordingEnd();
        try {
            client.link = new TcpBootstrap(fixture.node).dial(fixture.client, address, client);
            fixture.closeLater(client.link::close);
        } catch (FarwireException failure) {
            client.onBroken(failure);
        }
        return client;
    }

    static RecordingEnd.Pair meet(LinkFixture fixture) throws FarwireException {
        RecordingEnd server = new RecordingEnd();
        Bootstrap.ServerEndpoint endpoint = listen(fixture, ANY_PORT, server);
        RecordingEnd client = dial(fixture, endpoint.address());
        fixture.runUntil(() -> !client.frames.isEmpty() && !server.frames.isEmpty());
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
        protected LinkFixture fixture(WaitPolicy policy) {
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
        int port = listen(fixture, new InetSocketAddress(bound, 0), server)
                .address()
                .getPort();
        InetSocketAddress target = new InetSocketAddress(dialled, port);
        RecordingEnd client = dial(fixture, target);
        fixture.runUntil(() -> !client.frames.isEmpty() || client.isBroken());

        BootstrapLink near = (BootstrapLink) client.link;
        BootstrapLink far = (BootstrapLink) server.link;
        assertThat(near.remoteAddress()).isEqualTo(far.localAddress()).isEqualTo(target);
        assertThat(near.localAddress()).isEqualTo(far.remoteAddress());
    }

    @Test
    void aClosedEndpointRefusesAndItsPortIsFreeAtOnce() throws Exception {
        Bootstrap.ServerEndpoint endpoint = listen(fixture, ANY_PORT, server);
        dial(fixture, endpoint.address());
        fixture.runUntil(() -> !server.frames.isEmpty());
        server.link.close();
        endpoint.close();
        new TcpBootstrap(fixture.node).bind(endpoint.address()).close();

        RecordingEnd late = dial(fixture, endpoint.address());
        fixture.runUntil(late::isBroken);
        assertThat(late.failures).extracting(FarwireException::code).containsExactly(Code.REFUSED);
        assertThat(late.failures.getFirst()).hasMessageContainingAll("127.0.0.1:", "Nothing listens there");
    }

    @Test
    void anAddressThatCannotBeBoundSaysWhy() throws Exception {
        assertBindFails(listen(fixture, ANY_PORT, server).address(), Code.ADDRESS_IN_USE);
        assertBindFails(new InetSocketAddress("2001:db8::1", 0), Code.BAD_ADDRESS);
        assertBindFails(InetSocketAddress.createUnresolved("unknown.invalid", 1), Code.BAD_ADDRESS);
    }

    private void assertBindFails(InetSocketAddress address, Code code) {
        assertThatExceptionOfType(FarwireException.class)
                .isThrownBy(() -> new TcpBootstrap(fixture.node).bind(address))
                .extracting(FarwireException::code)
                .isEqualTo(code);
    }

    @Test
    void aUnauthenticatedIsRefusedAtItsFirstByte() throws Exception {
        try (java.net.Socket unauthenticated = plainClient()) {
            unauthenticated.getOutputStream().write('G');
            fixture.runUntil(server::isBroken);
        }
        assertThat(server.failures).extracting(FarwireException::code).containsExactly(Code.INCOMPATIBLE);
        assertThat(server.frames).isEmpty();
    }

    @Test
    void aHugeLengthEndsTheLinkAndAllocatesNothing() throws Exception {
        try (java.net.Socket peer = plainClient()) {
            peer.getOutputStream().write(fixture.client.hello().encodeFrame());
            peer.getOutputStream().write(header(1, Integer.MAX_VALUE));
            fixture.runUntil(server::isBroken);
        }
        assertThat(server.failures).extracting(FarwireException::code).containsExactly(Code.PROTOCOL);
        assertThat(server.frames).hasSize(1);
        assertThat(fixture.node.pool().allocatedBytes()).isLessThanOrEqualTo(64 * 1024);
    }

    @Test
    void framesBeforeAResetAreDelivered() throws Exception {
        try (java.net.Socket peer = plainClient()) {
            fixture.runUntil(() -> server.link != null);
            peer.setTcpNoDelay(true);
            peer.getOutputStream().write(fixture.client.hello().encodeFrame());
            peer.getOutputStream().write(header(9, 0));
            peer.setSoLinger(true, 0);
        }
        server.offer(1, new byte[8]);
        server.link.flush();

        fixture.runUntil(server::isBroken);
        assertThat(server.frames).extracting(RecordingEnd.Frame::tag).containsExactly(Hello.TAG, 9);
        assertThat(server.failures).extracting(FarwireException::code).containsExactly(Code.PEER_LOST);
    }

    @Test
    void paddingCarriesNothingOfWhatTheBufferHeld() throws Exception {
        try (java.net.Socket peer = plainClient()) {
            fixture.runUntil(() -> server.link != null);
            long offset = server.link.claim(8);
            server.link.claimed().set(Wire.LONG, offset, -1);
            server.send(1, new byte[] {5});

            peer.getInputStream().skipNBytes(Hello.FRAME_BYTES + Wire.HEADER_BYTES);
            assertThat(peer.getInputStream().readNBytes(8)).containsExactly(5, 0, 0, 0, 0, 0, 0, 0);
        }
    }

    private java.net.Socket plainClient() throws IOException {
        return new java.net.Socket(
                ANY_PORT.getAddress(),
                listen(fixture, ANY_PORT, server).address().getPort());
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
            RecordingEnd.Pair pair = meet(fixture);
            pair.client().send(1, new byte[60_000]);
            fixture.runUntil(() -> !pair.server().frames.isEmpty());
        }
        assertThat(fixture.node.pool().allocatedBytes()).isLessThan(1 << 20);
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
            try (LinkFixture fixture = new LinkFixture(Boolean.parseBoolean(arguments[0]), WaitPolicy.SLEEP)) {
                loadClasses(fixture);
                RecordingEnd server = new RecordingEnd();
                Bootstrap.ServerEndpoint endpoint = listen(fixture, ANY_PORT, server);
                dial(fixture, endpoint.address());
                List<FileInputStream> hoard = hoardDescriptors();
                int turns = 0;
                for (long start = System.nanoTime(); System.nanoTime() - start < 300_000_000; turns++) {
                    fixture.server.loop().poll(Duration.ofMillis(300).toNanos());
                }
                boolean admittedEarly = server.link != null;
                Optional<String> failure = endpoint.failure();
                for (FileInputStream file : hoard) {
                    file.close();
                }
                fixture.runUntil(() -> !server.frames.isEmpty() || server.isBroken());
                assertThat(admittedEarly).isFalse();
                assertThat(failure.orElseThrow()).contains("Could not accept a connection on", "ulimit -n");
                assertThat(endpoint.failure()).isEmpty();
                assertThat(turns).isLessThan(20);
                assertThat(server.failures).isEmpty();
            }
        }

        /** A class in a folder, unlike one in a jar, takes a descriptor to load. So does the first line of a log. */
        private static void loadClasses(LinkFixture fixture) throws Exception {
            Bootstrap.ServerEndpoint endpoint = listen(fixture, ANY_PORT, new RecordingEnd());
            assertThatExceptionOfType(FarwireException.class)
                    .isThrownBy(() -> new TcpBootstrap(fixture.node).bind(endpoint.address()));
            meet(fixture);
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
