package io.farwire.nio;

import static io.farwire.nio.Io.expect;
import static io.farwire.nio.Io.expectEnd;
import static io.farwire.nio.Io.expectReset;
import static io.farwire.nio.Io.noise;
import static io.farwire.nio.Io.say;
import static io.farwire.nio.Io.take;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.farwire.nio.ProviderFixture.Pair;
import io.farwire.testkit.Await;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.Pipe;
import java.nio.channels.SelectableChannel;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Resets, urgent data and other corners of TCP. Like {@link ChannelContract}, it runs on the JDK's provider too. */
abstract class EdgeContract {
    @AutoClose
    final ProviderFixture fixture;

    EdgeContract(ProviderFixture fixture) {
        this.fixture = fixture;
    }

    private Pair pair(boolean reversed) throws IOException {
        return reversed ? fixture.pair().reversed() : fixture.pair();
    }

    private static void awaitUnread(SocketChannel channel, int bytes) {
        Await.until("the bytes", () -> channel.socket().getInputStream().available() == bytes);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCloseWithInputUnreadResetsThePeerAfterWhatWasWritten(boolean reversed) throws IOException {
        Pair pair = pair(reversed);
        say(pair.client(), "upload");
        pair.client().shutdownOutput();
        awaitUnread(pair.server(), 6);
        expect(pair.server(), "up");
        say(pair.server(), "no");
        pair.server().close();

        expect(pair.client(), "no");
        expectReset(pair.client());
    }

    @Test
    void inputThatWasShutUnreadStillResets() throws IOException {
        Pair pair = fixture.pair();
        say(pair.client(), "upload");
        awaitUnread(pair.server(), 6);
        pair.server().shutdownInput().close();
        expectReset(pair.client());
    }

    @Test
    void anUnreadEndOfStreamDoesNotReset() throws IOException {
        Pair pair = fixture.pair();
        say(pair.client(), "all");
        pair.client().shutdownOutput();
        expect(pair.server(), "all");
        pair.server().close();
        expectEnd(pair.client());
    }

    @Test
    void aChannelThatASelectorStillHasEndsItsOutputBeforeItResets() throws IOException {
        Pair pair = fixture.pair();
        Selector selector = fixture.selector();
        say(pair.client(), "upload");
        awaitUnread(pair.server(), 6);
        pair.server().configureBlocking(false).register(selector, OP_READ);
        pair.server().close();
        selector.selectNow();

        expectEnd(pair.client());
        Await.until("a write to fail", () -> catchThrowable(() -> say(pair.client(), "x")) instanceof IOException);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void urgentDataIsInTheStreamOnlyForAReaderThatAsks(boolean inline) throws IOException {
        Pair pair = pair(inline);
        pair.server().socket().setOOBInline(inline);
        say(pair.server(), "answer ");
        say(pair.client(), "before");
        pair.client().socket().sendUrgentData('!');
        say(pair.client(), "after");
        pair.client().shutdownOutput();

        assertThat(take(pair.server(), 100)).asString(UTF_8).isEqualTo(inline ? "before!after" : "beforeafter");
        say(pair.server(), "and more");
        pair.server().close();
        assertThat(take(pair.client(), 100)).asString(UTF_8).isEqualTo("answer and more");
    }

    @Test
    void urgentDataFindsOutThatThePeerHasClosed() throws IOException {
        Pair pair = fixture.pair();
        pair.server().close();
        expectEnd(pair.client());
        pair.client().socket().sendUrgentData(1);
        Await.until(
                "urgent data to fail",
                () -> catchThrowable(() -> pair.client().socket().sendUrgentData(1)) instanceof IOException);
    }

    @Test
    void urgentDataFailsOnceTheOutputIsShut() throws IOException {
        SocketChannel client = fixture.pair().client().shutdownOutput();
        assertThatThrownBy(() -> client.socket().sendUrgentData(1)).isInstanceOf(AsynchronousCloseException.class);
    }

    @Test
    void aScatteringReadWithAReadOnlyBufferTakesNothing() throws IOException {
        Pair pair = fixture.pair();
        say(pair.client(), "kept");
        awaitUnread(pair.server(), 4);
        ByteBuffer[] targets = {ByteBuffer.allocate(2), ByteBuffer.allocate(2).asReadOnlyBuffer()};
        assertThatThrownBy(() -> pair.server().read(targets)).isInstanceOf(IllegalArgumentException.class);
        assertThat(targets[0].position()).isZero();
        expect(pair.server(), "kept");
    }

    @Test
    void oneWriteThatDoesNotBlockGathersAThousandSmallBuffers() throws IOException {
        Pair pair = fixture.pair();
        byte[] bytes = noise(10_000);
        ByteBuffer[] sources = new ByteBuffer[1000];
        Arrays.setAll(sources, i -> ByteBuffer.wrap(bytes, 10 * i, 10));
        pair.client().configureBlocking(false);
        assertThat(pair.client().write(sources)).isEqualTo(bytes.length);
        assertThat(sources).noneMatch(ByteBuffer::hasRemaining);
        assertThat(take(pair.server(), bytes.length)).isEqualTo(bytes);
    }

    @Test
    void aBufferThatIsGatheredTwiceIsSentTwice() throws IOException {
        Pair pair = fixture.pair();
        ByteBuffer twice = UTF_8.encode("ab");
        assertThat(pair.client().write(new ByteBuffer[] {twice, twice})).isEqualTo(4);
        expect(pair.server(), "abab");
    }

    @Test
    void theProviderOfEveryOtherChannelOpensSelectorsThatTakeSockets() throws IOException {
        SocketChannel socket = fixture.pair().client();
        socket.configureBlocking(false);
        Pipe pipe = fixture.provider.openPipe();
        List<SelectableChannel> others = List.of(
                pipe.source(),
                pipe.sink(),
                fixture.provider.openDatagramChannel(),
                fixture.provider.openDatagramChannel(StandardProtocolFamily.INET),
                fixture.provider.openSocketChannel(StandardProtocolFamily.UNIX),
                fixture.provider.openServerSocketChannel(StandardProtocolFamily.UNIX));
        others.forEach(fixture::own);
        for (SelectableChannel other : others) {
            Selector selector = fixture.own(other.provider().openSelector());
            assertThat(socket.register(selector, OP_READ).isValid()).isTrue();
            assertThat(fixture.own(other.provider().openSocketChannel()).provider())
                    .isSameAs(fixture.provider);
        }
    }
}
