package io.farwire.cli.common;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Transport;
import io.farwire.internal.runtime.config.parse.UserText;
import java.util.List;
import org.junit.jupiter.api.Test;

class PrintingTest {
    @Test
    void peerTextCannotMoveTheCursorStartALineOrTurnTextRound() {
        String hostile = "a\033[2J\r\nb" + Character.toString(0x9B) + Character.toString(0x202E) + "é";
        assertThat(UserText.printable(hostile)).isEqualTo("a?[2J??b??é");
    }

    @Test
    void figuresAreShortAndKeepTheirZeros() {
        assertThat(List.of(0.0, 1023.0, 1024.0, 102_400.0, 2.5 * (1 << 30)))
                .map(Terminal::size)
                .containsExactly("0 B", "1023 B", "1 KiB", "100 KiB", "2.5 GiB");
        assertThat(List.of(999L, 12_500L, 10_000_000L, 3_000_000_000L))
                .map(Terminal::time)
                .containsExactly("999 ns", "12.5 us", "10 ms", "3 s");
    }

    @Test
    void jsonIsOneLineOfAscii() {
        Json json = new Json()
                .put("transport", Transport.SHM)
                .put("n", 7L)
                .put("list", List.of(new Json().put("text", "\"é\\\n").put("ok", true)));
        assertThat(json).hasToString("""
                {"transport":"shm","n":7,"list":[{"text":"\\"\\u00e9\\\\\\u000a","ok":true}]}""");
    }
}
