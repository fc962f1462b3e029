package io.farwire.internal.transport.tcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.farwire.FarwireException;
import io.farwire.internal.transport.RecordingEnd;
import io.farwire.internal.transport.RecordingEnd.Frame;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Wire;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StreamParserTest {
    private final RecordingEnd probe = new RecordingEnd();
    private final StreamParser parser = new StreamParser(probe::onFrame);
    private final ByteArrayOutputStream stream = new ByteArrayOutputStream();
    private final List<Frame> written = new ArrayList<>();

    @Test
    void framesComeOutTheSameWhereverTheStreamIsCut() throws Exception {
        Random random = new Random(1);
        write(Hello.TAG, new byte[Hello.BODY_BYTES]);
        for (int i = 0; i < 2000; i++) {
            byte[] body = new byte[random.nextInt(40)];
            random.nextBytes(body);
            write(1 + random.nextInt(Wire.FIRST_LINK_TYPE - 1), body);
        }
        MemorySegment bytes = MemorySegment.ofArray(stream.toByteArray());
        int used = 0;
        for (int arrived = 0; arrived < stream.size(); ) {
            arrived = Math.min(stream.size(), arrived + random.nextInt(30));
            used += parser.parse(bytes.asSlice(0, arrived), used, arrived - used);
        }
        assertThat(probe.frames).isEqualTo(written);
    }

    @Test
    void aGreetingIsRefusedAtTheFirstByteThatIsWrong() {
        for (int wrong = 0; wrong < Wire.HEADER_BYTES; wrong++) {
            byte[] header = TcpContract.header(Hello.TAG, Hello.BODY_BYTES);
            header[wrong] ^= 1;
            assertRefused(header, wrong + 1, FarwireException.Code.INCOMPATIBLE);
        }
    }

    @ParameterizedTest
    @CsvSource({"1, -1", "1, -2147483648", "1, 2147483647", "1, 65601", "0, 0", "0, 8", "240, 0", "511, 0"})
    void aBadHeaderIsRefusedAfterTheFramesBeforeIt(int tag, int length) {
        write(Hello.TAG, new byte[Hello.BODY_BYTES]);
        stream.writeBytes(TcpContract.header(tag, length));
        assertRefused(stream.toByteArray(), stream.size(), FarwireException.Code.PROTOCOL);
        assertThat(probe.frames).isEqualTo(written);
    }

    private void assertRefused(byte[] bytes, int length, FarwireException.Code code) {
        assertThatExceptionOfType(FarwireException.class)
                .isThrownBy(() -> parser.parse(MemorySegment.ofArray(bytes), 0, length))
                .extracting(FarwireException::code)
                .isEqualTo(code);
    }

    private void write(int tag, byte[] body) {
        written.add(Frame.of(tag, body));
        stream.writeBytes(TcpContract.header(tag, body.length));
        stream.writeBytes(body);
        stream.writeBytes(new byte[-body.length & 7]);
    }
}
