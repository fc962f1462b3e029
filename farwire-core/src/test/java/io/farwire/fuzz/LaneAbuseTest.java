package io.farwire.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.internal.wire.Frames;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A peer that uses lanes as no honest one does. */
class LaneAbuseTest {

    private static final int OTHER = Frames.messageLane(1);

    private final FuzzFixture stage = new FuzzFixture();
    private final FakeLink link = new FakeLink((_, _) -> {}, null);
    private final Connection connection = open();

    private Connection open() {
        var session = stage.connection(stage.regions(), false, link, null, null, Handler.blocking());
        session.open();
        return session.connection();
    }

    @AfterEach
    void close() {
        connection.abort();
        stage.settle();
        stage.close();
    }

    private void marker(int lane, int kind, String rest) {
        byte[] text = rest.getBytes(StandardCharsets.US_ASCII);
        link.arrive(
                Frames.tag(Frames.WHOLE, lane, kind),
                ByteBuffer.allocate(Long.BYTES + text.length)
                        .putLong(0)
                        .put(text)
                        .array());
    }

    private void emptyMessage(int lane) {
        link.arrive(Frames.tag(Frames.WHOLE, lane, Frames.MESSAGE), new byte[0]);
    }

    private void assertRefused(String why) {
        stage.settle();
        assertThat(connection.closed().resultNow())
                .hasMessageContaining(why)
                .matches(cause -> cause.code() == Code.PROTOCOL);
    }

    @Test
    void theEndOfOneLaneLiftsNoBoundOfAnother() {
        connection.pause();
        marker(OTHER, Frames.OPEN, "other");
        emptyMessage(OTHER);
        marker(OTHER, Frames.END, "");

        for (int number = 0; number < 10_000; number++) {
            emptyMessage(Frames.messageLane(0));
            stage.loop.poll();
        }

        assertRefused("more than its window allows");
    }

    @Test
    void twoLanesCannotShareAName() {
        marker(OTHER, Frames.OPEN, "expected");
        marker(Frames.messageLane(2), Frames.OPEN, "expected");

        assertRefused("two lanes of one name");
    }
}
