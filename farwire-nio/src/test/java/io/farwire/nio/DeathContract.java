package io.farwire.nio;

import static io.farwire.nio.Io.expect;
import static io.farwire.nio.Io.expectEnd;
import static io.farwire.nio.Io.expectReset;
import static io.farwire.nio.Io.noise;
import static io.farwire.nio.Io.say;
import static io.farwire.nio.Io.take;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Transport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the survivor reads when its peer's process ends. It runs on the JDK's provider too. */
abstract class DeathContract {
    @AutoClose
    final ProviderFixture fixture;

    Child child;

    DeathContract(ProviderFixture fixture) {
        this.fixture = fixture;
    }

    final SocketChannel start(String role, String... flags) throws IOException {
        ServerSocketChannel server = fixture.listen();
        String port = String.valueOf(server.socket().getLocalPort());
        child = fixture.own(
                Child.start(Child.javaCommand(fixture.flags(flags), Programs.class, role, port, fixture.hostText())));
        return fixture.accept(server);
    }

    final int awaitWritten() {
        return Integer.parseInt(child.awaitLine("wrote ").substring("wrote ".length()));
    }

    final void kill() {
        child.signal(Child.Signal.KILL);
        child.awaitExit();
    }

    static void expectNoise(SocketChannel channel, int length) throws IOException {
        assertThat(length).isGreaterThan(64 * 1024);
        assertThat(Arrays.mismatch(take(channel, length), Arrays.copyOf(noise(Programs.BYTES), length)))
                .isEqualTo(-1);
    }

    /** Over RDMA nothing tells the survivor that the last of the posted bytes did arrive. */
    private void expectDeath(SocketChannel channel) throws IOException {
        if (fixture.transport == Transport.RDMA) {
            expectReset(channel);
        } else {
            expectEnd(channel);
        }
    }

    @Test
    void everyByteThatAKilledWriterHadWrittenIsRead() throws IOException {
        SocketChannel accepted = start("fill-and-wait");
        int written = awaitWritten();
        kill();
        expectNoise(accepted, written);
        expectDeath(accepted);
    }

    @Test
    void everyByteThatAWriterWroteBeforeItHaltedIsRead() throws IOException {
        SocketChannel accepted = start("fill-and-halt");
        int written = awaitWritten();
        child.awaitSuccess();
        expectNoise(accepted, written);
        expectDeath(accepted);
    }

    @ParameterizedTest
    @ValueSource(strings = {"fill", "fill-and-close"})
    void anExitNeitherWaitsForTheReaderNorGivesUpOnIt(String role) throws IOException {
        SocketChannel accepted = start(role, "-Dfarwire.close-timeout=60min");
        int written = awaitWritten();
        assertThat(child.awaitSuccess().stderr()).isEmpty();
        expectNoise(accepted, written);
        expectEnd(accepted);
    }

    @Test
    void aPeerThatIsKilledHavingReadEverythingEndsTheStream() throws IOException {
        SocketChannel accepted = start("echo");
        say(accepted, "echo");
        expect(accepted, "echo");
        kill();
        expectDeath(accepted);
    }

    @Test
    void aPeerThatIsKilledWithInputUnreadResets() throws IOException {
        SocketChannel accepted = start("leave-unread");
        say(accepted, "unread");
        child.awaitLine("arrived");
        kill();
        expectReset(accepted);
    }

    @Test
    void aWriteToAKilledPeerFailsSoon() throws IOException {
        SocketChannel accepted = start("echo");
        kill();
        Await.until("a write to fail", () -> {
            try {
                say(accepted, "x");
                return false;
            } catch (IOException expected) {
                return true;
            }
        });
    }
}
