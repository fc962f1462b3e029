package io.farwire.nio;

import static io.farwire.nio.Io.expect;
import static io.farwire.nio.Io.expectEnd;
import static io.farwire.nio.Io.say;
import static io.farwire.nio.Io.take;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Transport;
import io.farwire.testkit.Child;
import java.io.IOException;
import java.io.OutputStream;
import java.net.SocketTimeoutException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a program takes for granted from the kernel, when its process starts, pauses and ends. */
final class ProcessTest {
    private static final List<String> INSTALLED = List.of(
            "-Djava.nio.channels.spi.SelectorProvider=" + FarwireSelectorProvider.class.getName(),
            "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
            "--add-exports=java.base/jdk.internal.access=ALL-UNNAMED",
            "-Dfarwire.peers=127.0.0.1",
            "-Dfarwire.upgrade-timeout=2min");

    @AutoClose
    private final ProviderFixture fixture = ProviderFixture.shm();

    private ServerSocketChannel server;

    @BeforeEach
    void listen() throws IOException {
        server = fixture.listen();
    }

    private Child start(List<String> flags, String role) {
        String port = String.valueOf(server.socket().getLocalPort());
        return fixture.own(Child.start(Child.javaCommand(flags, Programs.class, role, port)));
    }

    private Child startInstalled(String role, String... flags) {
        return start(Stream.concat(INSTALLED.stream(), Stream.of(flags)).toList(), role);
    }

    @Test
    void aShutdownHookCanStillUseItsConnection() throws IOException {
        Child child = startInstalled("echo-at-exit");
        SocketChannel accepted = fixture.accept(server);
        child.awaitLine("over SHM");
        for (int i = 0; i < 100; i++) {
            assertEchoes(accepted);
        }
        accepted.shutdownOutput();
        expectEnd(accepted);
        child.awaitSuccess();
    }

    @Test
    void aThreadThatIsStillWritingAtTheExitSeesNoFailure() throws IOException {
        Child child = startInstalled("write-at-exit");
        SocketChannel accepted = fixture.accept(server);
        take(accepted, Programs.BYTES);
        child.stdin().close();
        accepted.socket().getInputStream().transferTo(OutputStream.nullOutputStream());
        assertThat(child.awaitSuccess().stderr()).isEmpty();
    }

    @Test
    void aPauseLongerThanTheCoresIdleTimeoutEndsNothing() throws Exception {
        Child child = startInstalled("echo");
        SocketChannel accepted = fixture.accept(server);
        assertEchoes(accepted);

        child.signal(Child.Signal.STOP);
        say(accepted, "meanwhile");
        accepted.socket().setSoTimeout(16_000);
        assertThatThrownBy(() -> take(accepted, 1)).isInstanceOf(SocketTimeoutException.class);
        child.signal(Child.Signal.CONT);

        expect(accepted, "meanwhile");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -Dfarwire.log=warn                                | SHM |
            -Dfarwire.log=info                                | SHM | transport=shm
            -Dfarwire.log=info -Dfarwire.peers=198.51.100.1   | TCP | transport=tcp (The address is not in FARWIRE_PEERS.)
            -Dfarwire.peers=                                  | TCP | running on plain NIO. Set FARWIRE_PEERS
            -Dfarwire.peers=everyone                          | TCP | running on plain NIO.
            -Dfarwire.wait=never                              | TCP | running on plain NIO.
            -Dfarwire.native=false                            | TCP | running on plain NIO. It takes
            """)
    void theProgramRunsAndAtMostOneLineSaysHow(String flags, Transport transport, String line) throws IOException {
        Child child = startInstalled("echo", flags.split(" ", -1));
        assertEchoesAndEnds(child, transport);
        assertThat(child.stderr()).hasLineCount(line == null ? 0 : 1).contains(line == null ? "" : line);
    }

    @Test
    void aProgramCanAskForItsTransportWhereTheProviderIsNotInstalled() throws IOException {
        assertEchoesAndEnds(start(List.of(), "echo"), Transport.TCP);
    }

    @Test
    void namingTheProviderWithoutTheExportSaysWhatToAdd() {
        Child child = start(INSTALLED.subList(0, 1), "echo");
        assertThat(child.awaitExit()).isOne();
        assertThat(child.stderr()).contains("needs --add-exports=java.base/sun.nio.ch=ALL-UNNAMED");
    }

    private void assertEchoesAndEnds(Child child, Transport transport) throws IOException {
        try (SocketChannel accepted = server.accept()) {
            assertEchoes(accepted);
        }
        assertThat(child.awaitSuccess().stdout()).isEqualTo("over " + transport.name() + "\n");
    }

    private static void assertEchoes(SocketChannel channel) throws IOException {
        say(channel, "echo");
        expect(channel, "echo");
    }
}
